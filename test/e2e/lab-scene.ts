import { afterAll, beforeAll, beforeEach, expect, vi } from 'vitest';
import { SCALE_DOWN_DISABLED_ANNOTATION } from '../../lambda/model/well-known.js';
import type { AuditLine } from '../../lambda/ports/audit.js';
import { discoveryTags, type DesiredChange, type GroupSpec } from '../../sim/account/types.js';
import { CLUSTER_NAME, startLab, type Lab, type LabOptions } from '../../sim/lab/lab.js';
import type { Deployment, DeployOptions } from '../../sim/lab/stack/deployment.js';
import { daemonSet, deployment, WARM } from './lab-workloads.js';

const QUICK_FLAGS = [
  '--scan-interval=2s',
  '--scale-down-unneeded-time=4s',
  '--scale-down-delay-after-add=0s',
  '--scale-down-delay-after-delete=0s',
  '--node-delete-delay-after-taint=1s',
  '--load-balancer-drain-time=0s',
];

const DAEMON = 'agent';
const NOT_READY = expect.objectContaining({ key: 'node.kubernetes.io/not-ready' });

/** Tests wait for what they expect, never for a time. The limit is for a busy machine. */
export function until<Result>(check: () => Result | Promise<Result>): Promise<Result> {
  return vi.waitFor(check, { timeout: 240_000, interval: 500 });
}

interface Termination {
  atMs: number;
  /** What was on the node, besides the DaemonSet's pod. */
  pods: Promise<string[]>;
}

/** A lab with Ebbtide in it, and a record of what the cluster and the account saw happen. */
class Scene {
  lab!: Lab;
  ebbtide!: Deployment;
  private readonly resizes: DesiredChange[] = [];
  private readonly terminations = new Map<string | undefined, Termination>();

  async start(options: LabOptions & DeployOptions) {
    this.lab = await startLab(options);
    const { account, kubelets } = this.lab;
    account.on('desired-changed', (change) => this.resizes.push(change));
    account.on('instance-terminating', (instance) => {
      const node = kubelets.nodeNameOf(instance);
      const pods = this.listPods(`fieldSelector=spec.nodeName=${node}&labelSelector=app!=${DAEMON}`);
      this.terminations.set(node, { atMs: Date.now(), pods: pods.then((all) => all.map((pod) => pod.metadata.name)) });
    });
    await this.apply(daemonSet({ name: DAEMON, millicores: 100 }));
    this.ebbtide = await this.lab.deploy({ ...options, flags: [...QUICK_FLAGS, ...(options.flags ?? [])] });
  }

  /** Its nodes have 3,820 millicores to give, unless it names another type. */
  addGroup(spec: GroupSpec, pool = spec.name) {
    const tags = { ...discoveryTags(CLUSTER_NAME), 'k8s.io/cluster-autoscaler/node-template/label/pool': pool };
    return this.lab.account.addGroup({ ...spec, tags });
  }

  lowerMinimum(group: string) {
    this.lab.account.updateGroup(group, { minSize: 0 });
  }

  /**
   * A group of two. `POOL-1` is there to stay, with 1,320 millicores free, and `objects` run on `POOL-2`, which
   * can go once the group's minimum is lowered.
   */
  addPair(pool: string, ...objects: object[]) {
    return this.addPool(pool, 2, ...objects);
  }

  /** The same with `size` nodes, where `objects` run on all but the first. */
  async addPool(pool: string, size: number, ...objects: object[]) {
    const [kept, other] = [`${pool}-1`, `${pool}-2`];
    this.addGroup({ name: pool, minSize: size });
    await until(async () =>
      expect((await this.node(`${pool}-${size}`)).spec.taints ?? []).not.toContainEqual(NOT_READY),
    );
    const annotations = { [SCALE_DOWN_DISABLED_ANNOTATION]: 'true' };
    await this.patch(`/api/v1/nodes/${kept}`, { metadata: { annotations }, spec: { unschedulable: true } });
    const anchor = deployment({ name: `${pool}-anchor`, millicores: 2500, podSpec: { nodeName: kept } });
    await this.apply(anchor, ...objects);
    const pods = await until(async () => {
      const found = await this.running(pool);
      expect(found).toHaveLength((objects[0] as any).spec.replicas);
      return found;
    });
    await this.patch(`/api/v1/nodes/${kept}`, { spec: { unschedulable: null } });
    return { kept, other, pods };
  }

  apply(...objects: object[]) {
    return this.lab.plane.admin.apply(...objects);
  }

  get(path: string) {
    return this.lab.plane.admin.request<any>('GET', path);
  }

  patch(path: string, body: object) {
    return this.lab.plane.admin.request('PATCH', path, body, 'application/strategic-merge-patch+json');
  }

  node(name: string) {
    return this.get(`/api/v1/nodes/${name}`);
  }

  pod(name: string) {
    return this.get(`/api/v1/namespaces/default/pods/${name}`);
  }

  async running(app: string) {
    const pods = await this.listPods(`labelSelector=app=${app}&fieldSelector=status.phase=Running`);
    return pods.filter((pod) => !pod.metadata.deletionTimestamp);
  }

  /** The pods that the scheduler has tried and found no node for. */
  async unschedulable(app: string) {
    const pods = await this.listPods(`labelSelector=app=${app}&fieldSelector=status.phase=Pending`);
    return pods.filter(({ status }) => status.conditions?.some(({ reason }: any) => reason === 'Unschedulable'));
  }

  /** Opens the readiness gate of each running pod. */
  async warmUp(app: string) {
    const status = { conditions: [{ type: WARM, status: 'True' }] };
    for (const { metadata } of await this.running(app)) {
      await this.patch(`/api/v1/namespaces/default/pods/${metadata.name}/status`, { status });
    }
  }

  /** The node of each running pod, in order. */
  async nodesOf(app: string): Promise<string[]> {
    return (await this.running(app)).map((pod) => pod.spec.nodeName).sort();
  }

  runsOn(app: string, nodes: string[]) {
    return until(async () => expect(await this.nodesOf(app)).toEqual(nodes));
  }

  /** Returns the pod's metadata, once it is terminating. */
  evicted(name: string) {
    return until(async () => {
      const { metadata } = await this.pod(name);
      expect(metadata.deletionTimestamp).toBeDefined();
      return metadata;
    });
  }

  /** The API server's answer to each request to evict the pod. */
  evictionStatuses(pod: string) {
    return this.lab.requestLog
      .requests()
      .filter(({ objectRef }) => objectRef?.subresource === 'eviction' && objectRef.name === pod)
      .map(({ responseStatus }) => responseStatus?.code);
  }

  /** Returns the time when the node's instance was terminated, and fails if it held workload then. */
  async terminated(node: string) {
    await until(() => expect([...this.terminations.keys()]).toContain(node));
    const { atMs, pods } = this.terminations.get(node)!;
    expect(await pods).toEqual([]);
    return atMs;
  }

  /** Failed invocations, but for the timeouts that a busy machine causes and that Ebbtide is built to outlive. */
  errors() {
    // A failed tick throws nothing, so only its audit line tells of it.
    const logged = this.ebbtide.log.flatMap(({ event, message }) => (event === 'iteration-failed' ? message : []));
    return [...this.ebbtide.failures, ...logged].filter(
      (failure) => !/timeout|timed out/i.test(failure.split('\n')[0]!),
    );
  }

  /** Every desired capacity that the group was given. */
  sizesOf(group: string) {
    return this.resizes.filter((change) => change.group === group).map(({ to }) => to);
  }

  logged(fields: Partial<Record<keyof AuditLine, unknown>>) {
    return until(() => expect(this.ebbtide.log).toContainEqual(expect.objectContaining(fields)));
  }

  /** Waits for this many more iterations. Each ends by saving its status. */
  async iterations(count: number) {
    let finished = 0;
    const listener = ({ operation, input }: any) => {
      if (operation === 'PutItem' && input.Item.pk.S === 'control' && input.Item.sk.S === 'status') finished++;
    };
    this.lab.cloud.on('answered', listener);
    await until(() => expect(finished).toBeGreaterThan(count));
    this.lab.cloud.off('answered', listener);
  }

  private async listPods(query: string): Promise<any[]> {
    return (await this.get(`/api/v1/pods?${query}`)).items;
  }
}

/** One scene for the file. Whatever its tests do, neither IAM nor RBAC may have refused Ebbtide anything. */
export function useScene(options: LabOptions & DeployOptions = {}) {
  const scene = new Scene();
  beforeAll(() => scene.start(options));
  beforeEach(({ onTestFailed }) =>
    onTestFailed(() => {
      const lines = scene.ebbtide.log
        .filter(({ event }) => event !== 'iteration-skipped')
        .map(({ event, node, pod, message }) => `${event} ${node ?? pod ?? ''} ${message}`);
      console.error([...lines, ...scene.ebbtide.failures, ...scene.lab.refusals()].join('\n'));
    }),
  );
  afterAll(async () => {
    const refusals = scene.lab.refusals();
    await scene.lab.stop();
    expect(refusals).toEqual([]);
  });
  return scene;
}
