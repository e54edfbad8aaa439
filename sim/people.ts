import { isoTime, SECOND_MS } from '../lambda/model/time.js';
import { putDeployment } from './cluster/deployments.js';
import { deletePod } from './cluster/eviction.js';
import { HARD_TAINT } from './cluster/facts.js';
import { mergePatch } from './cluster/merge-patch.js';
import {
  withMetadata,
  type DeploymentObject,
  type NodeObject,
  type PodObject,
  type Strings,
  type Taint,
} from './cluster/objects.js';
import type { ObjectStore } from './cluster/store.js';

const LEASE_SECONDS = 15;
const LEASE_RENEWAL_MS = 2 * SECOND_MS;

/** What others do to the cluster: people with kubectl, and Cluster Autoscaler. */
export class People {
  constructor(private readonly store: ObjectStore) {}

  taint(nodeName: string, taint: Taint): void {
    this.editSpec(nodeName, ({ taints = [] }) => ({
      taints: [...taints.filter(({ key }) => key !== taint.key), taint],
    }));
  }

  untaint(nodeName: string, key: string): void {
    this.editSpec(nodeName, ({ taints = [] }) => ({ taints: taints.filter((taint) => taint.key !== key) }));
  }

  cordon(nodeName: string, unschedulable = true): void {
    this.editSpec(nodeName, () => ({ unschedulable }));
  }

  label(nodeName: string, labels: Strings): void {
    const node = this.node(nodeName);
    this.store.nodes.put(withMetadata(node, { labels: { ...node.metadata.labels, ...labels } }));
  }

  annotate(nodeName: string, annotations: Strings): void {
    const node = this.node(nodeName);
    this.store.nodes.put(withMetadata(node, { annotations: { ...node.metadata.annotations, ...annotations } }));
  }

  deletePod(name: string): void {
    deletePod(this.store, this.pod(name));
  }

  annotatePod(name: string, annotations: Strings): void {
    const pod = this.pod(name);
    this.store.pods.put(withMetadata(pod, { annotations: { ...pod.metadata.annotations, ...annotations } }));
  }

  /** A null removes the annotation. */
  annotateTemplate(name: string, annotations: Readonly<Record<string, string | null>>): void {
    const deployment = this.store.deployments.get(`default/${name}`);
    if (deployment === undefined) throw new Error(`No Deployment is named ${name}`);
    const patch = { spec: { template: { metadata: { annotations } } } };
    putDeployment(this.store, mergePatch(deployment, patch) as DeploymentObject);
  }

  /** What Cluster Autoscaler leaves on a node when it dies mid-drain. */
  abandonDrain(nodeName: string): void {
    const value = String(Math.floor(this.store.clock.nowMs() / SECOND_MS));
    this.taint(nodeName, { key: HARD_TAINT, value, effect: 'NoSchedule' });
    this.cordon(nodeName);
  }

  /** Cluster Autoscaler renews its leader lease for this long. */
  holdLeaderLease(durationMs: number): void {
    const { clock } = this.store;
    const untilMs = clock.nowMs() + durationMs;
    const renew = (): void => {
      this.store.opaque('leases').put({
        metadata: { name: 'cluster-autoscaler', namespace: 'kube-system' },
        spec: {
          holderIdentity: 'cluster-autoscaler-0',
          leaseDurationSeconds: LEASE_SECONDS,
          renewTime: isoTime(clock.nowMs()),
        },
      });
      if (clock.nowMs() < untilMs) clock.schedule(LEASE_RENEWAL_MS, renew);
    };
    renew();
  }

  private editSpec(nodeName: string, edit: (spec: NodeObject['spec']) => Partial<NodeObject['spec']>): void {
    const node = this.node(nodeName);
    this.store.nodes.put({ ...node, spec: { ...node.spec, ...edit(node.spec) } });
  }

  private pod(name: string): PodObject {
    const pod = this.store.pods.get(`default/${name}`);
    if (pod === undefined) throw new Error(`No pod is named ${name}`);
    return pod;
  }

  private node(name: string): NodeObject {
    const node = this.store.nodes.get(name);
    if (node === undefined) throw new Error(`No node is named ${name}`);
    return node;
  }
}
