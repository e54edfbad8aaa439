import { isoTime, SECOND_MS } from '../../../lambda/model/time.js';
import type { EmbeddedAccount } from '../../account/account.js';
import type { SimInstance } from '../../account/types.js';
import type { PodObject } from '../../cluster/objects.js';
import { nodeObject } from '../../machines.js';
import type { Admin } from '../control-plane-admin.js';
import { Agent } from './agent.js';
import { csiNode } from './disks.js';

const HEARTBEAT_MS = 10 * SECOND_MS;
/** A container that ignores SIGTERM is killed at its deadline, and its pod goes a little later. */
const CLEAN_UP_MS = SECOND_MS;

interface Pod extends Pick<PodObject, 'metadata'> {
  readonly spec: {
    readonly nodeName?: string;
    readonly readinessGates?: readonly { readonly conditionType: string }[];
    readonly containers: readonly {
      readonly name: string;
      readonly readinessProbe?: { readonly initialDelaySeconds?: number };
    }[];
  };
  readonly status: PodObject['status'] & { readonly startTime?: string };
}

interface Member {
  readonly name: string;
  heartbeatAtMs: number;
  isRemoved: boolean;
}

/**
 * A kubelet for each running instance. No container runs: a pod just starts, passes its first readiness probe, and uses
 * its whole grace period.
 */
export class Kubelets extends Agent {
  private readonly membersByInstance = new Map<SimInstance, Member>();
  private readonly deadNames = new Set<string | undefined>();

  constructor(
    admin: Admin,
    private readonly account: EmbeddedAccount,
  ) {
    super(admin);
  }

  /** Nodes are named `GROUP-1`, `GROUP-2` and so on. */
  nodeNameOf(instance: SimInstance): string | undefined {
    return this.membersByInstance.get(instance)?.name;
  }

  /** The node's kubelet stops for good, while its instance runs on. */
  kill(nodeName: string): void {
    this.deadNames.add(nodeName);
  }

  protected async pass(): Promise<void> {
    const liveNames = new Set<string | undefined>();
    for (const instance of this.account.instancesById.values()) {
      const member = this.membersByInstance.get(instance);
      if (instance.machineState === 'running' && !this.deadNames.has(member?.name)) {
        await this.keepAlive(member ?? (await this.register(instance)));
        liveNames.add(this.nodeNameOf(instance));
      } else if (instance.machineState === 'terminated' && member?.isRemoved === false) {
        // On AWS, the cloud controller manager does this.
        await this.write('DELETE', `/api/v1/nodes/${member.name}`);
        member.isRemoved = true;
      }
    }
    const pods = await this.list<Pod>('/api/v1/pods');
    await Promise.all(pods.filter((pod) => liveNames.has(pod.spec.nodeName)).map((pod) => this.run(pod)));
  }

  private async register(instance: SimInstance): Promise<Member> {
    const earlier = [...this.membersByInstance.keys()].filter(({ group }) => group === instance.group);
    const name = `${instance.group}-${earlier.length + 1}`;
    const { metadata, spec, status } = nodeObject(name, instance, this.account.group(instance.group));
    const annotations = { 'volumes.kubernetes.io/controller-managed-attach-detach': 'true' };
    await this.admin.apply(csiNode(name, instance.id));
    await this.write('POST', '/api/v1/nodes', {
      metadata: { ...metadata, annotations },
      spec,
      status: { ...status, conditions: [{ ...condition('Ready'), reason: 'KubeletReady' }] },
    });
    const member = { name, heartbeatAtMs: 0, isRemoved: false };
    this.membersByInstance.set(instance, member);
    return member;
  }

  private async keepAlive(member: Member): Promise<void> {
    if (Date.now() - member.heartbeatAtMs < HEARTBEAT_MS) return;
    await this.admin.apply({
      apiVersion: 'coordination.k8s.io/v1',
      kind: 'Lease',
      metadata: { name: member.name, namespace: 'kube-node-lease' },
      // A lease's times must have six decimals.
      spec: { holderIdentity: member.name, renewTime: new Date().toISOString().replace('Z', '000Z') },
    });
    member.heartbeatAtMs = Date.now();
  }

  private async run(pod: Pod): Promise<void> {
    const { namespace, name, uid, resourceVersion, deletionTimestamp } = pod.metadata;
    const path = `/api/v1/namespaces/${namespace}/pods/${name}`;
    if (deletionTimestamp !== undefined) {
      if (Date.now() < Date.parse(deletionTimestamp) + CLEAN_UP_MS) return;
      await this.write('DELETE', path, { gracePeriodSeconds: 0, preconditions: { uid } });
      return;
    }
    const status = nextStatus(pod);
    if (status) await this.write('PATCH', `${path}/status`, { metadata: { resourceVersion }, status });
  }
}

function nextStatus(pod: Pod): object | undefined {
  const {
    spec,
    status: { phase, conditions = [] },
  } = pod;
  if (phase === 'Pending') {
    const startTime = isoTime(Date.now());
    const state = { running: { startedAt: startTime } };
    const containerStatuses = spec.containers.map(({ name }) => ({ name, ready: true, started: true, state }));
    return { phase: 'Running', startTime, containerStatuses, conditions: [condition('ContainersReady')] };
  }
  const holds = (type: string): boolean => conditions.some((other) => other.type === type && other.status === 'True');
  const areGatesOpen = (spec.readinessGates ?? []).every(({ conditionType }) => holds(conditionType));
  const turnsReady = phase === 'Running' && areGatesOpen && isProbed(pod) && !holds('Ready');
  return turnsReady ? { conditions: [condition('Ready')] } : undefined;
}

function isProbed({ spec, status: { startTime = '' } }: Pod): boolean {
  const delaySeconds = Math.max(
    ...spec.containers.map(({ readinessProbe }) => readinessProbe?.initialDelaySeconds ?? 0),
  );
  return Date.now() >= Date.parse(startTime) + delaySeconds * SECOND_MS;
}

function condition(type: string): object {
  return { type, status: 'True', lastTransitionTime: isoTime(Date.now()) };
}
