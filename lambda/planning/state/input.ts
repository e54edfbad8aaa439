import type { Settings } from '../../config/settings.js';
import { groupBy, once } from '../../model/collections.js';
import type { Memory } from '../../model/memory.js';
import type { Node } from '../../model/node.js';
import { hasResourceClaims, type Pod } from '../../model/pod.js';
import type { DeletionRecord } from '../../model/record.js';
import type { Snapshot } from '../../model/snapshot.js';
import { ClaimCatalog } from '../../scheduling/devices/catalog.js';
import { markUnmodelledClaims, withClaimsReleased } from './devices.js';

/** The planner's arguments, indexed. */
export interface PlanInput {
  readonly snapshot: Snapshot;
  readonly memory: Memory;
  readonly settings: Settings;
  readonly nowMs: number;
  /** Unbound pods are under `undefined`. */
  readonly podsByNode: ReadonlyMap<string | undefined, readonly Pod[]>;
  readonly nodeByInstance: ReadonlyMap<string, Node>;
  readonly recordByInstance: ReadonlyMap<string, DeletionRecord>;
  readonly claimCatalog: ClaimCatalog;
  /** Whether any pod has a resource claim. */
  readonly hasClaims: () => boolean;
}

export function indexInput(read: Snapshot, memory: Memory, settings: Settings, nowMs: number): PlanInput {
  const cluster = settings.enableDynamicResourceAllocation ? read.cluster : { ...read.cluster, devices: undefined };
  const claimCatalog = new ClaimCatalog(withClaimsReleased(cluster));
  const snapshot = { ...read, cluster: markUnmodelledClaims(cluster, claimCatalog) };
  const nodeByInstance = new Map<string, Node>();
  for (const node of snapshot.cluster.nodes) {
    if (node.instanceId === undefined) continue;
    const rival = nodeByInstance.get(node.instanceId);
    if (!rival || rival.createdAtMs < node.createdAtMs) nodeByInstance.set(node.instanceId, node);
  }
  return {
    snapshot,
    memory,
    settings,
    nowMs,
    podsByNode: groupBy(snapshot.cluster.pods, (pod) => pod.nodeName),
    nodeByInstance,
    recordByInstance: new Map(snapshot.records.map((record) => [record.instanceId, record])),
    claimCatalog,
    hasClaims: once(() => cluster.pods.some(hasResourceClaims)),
  };
}
