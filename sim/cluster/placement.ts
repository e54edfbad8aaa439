import { hasDevicesFor, sharedClaimNameOf } from './device-requests.js';
import { appOf, CORDON, isDeleting, requestsOf, sizeOf, tolerates, totalRequests, ZONE, type Size } from './facts.js';
import { hasLabels, type NodeObject, type PodObject, type ResourceSliceObject } from './objects.js';
import type { ObjectStore } from './store.js';
import { selectedNodeOf, volumeTopologyOf } from './volumes.js';

/** A node with its devices, and the pods that are bound to it, or assumed to be. */
export class NodeInfo {
  readonly allocatable: Size;
  private requested: Size;

  constructor(
    readonly node: NodeObject,
    readonly pods: PodObject[],
    readonly slice: ResourceSliceObject | undefined,
  ) {
    this.allocatable = sizeOf(node.status.allocatable);
    this.requested = totalRequests(pods);
  }

  get zone(): string {
    return this.node.metadata.labels?.[ZONE] ?? '';
  }

  withPods(pods: PodObject[]): NodeInfo {
    return new NodeInfo(this.node, pods, this.slice);
  }

  add(pod: PodObject): void {
    this.pods.push(pod);
    this.requested = totalRequests(this.pods);
  }

  freeAfter(requests: Size): Size {
    return {
      millicores: this.allocatable.millicores - this.requested.millicores - requests.millicores,
      memoryMib: this.allocatable.memoryMib - this.requested.memoryMib - requests.memoryMib,
    };
  }
}

/** kube-scheduler's filters, for the constraints that a `Workload` can state. */
export function filterFor(
  store: ObjectStore,
  pod: PodObject,
  nodeInfos: readonly NodeInfo[],
): (nodeInfo: NodeInfo) => boolean {
  const requests = requestsOf(pod.spec);
  const selectedNode = selectedNodeOf(store, pod);
  const volumeTopology = volumeTopologyOf(store, pod);
  const openZones = pod.spec.topologySpreadConstraints && leastUsedZones(pod, nodeInfos);
  const claimNode = sharedClaimNodeOf(pod, nodeInfos);
  return (nodeInfo) => {
    const free = nodeInfo.freeAfter(requests);
    return (
      free.millicores >= 0 &&
      free.memoryMib >= 0 &&
      nodeInfo.pods.length < Number(nodeInfo.node.status.allocatable.pods) &&
      admits(nodeInfo.node, pod) &&
      !nodeInfo.pods.some((other) => appOf(other) === appOf(pod) && (pod.spec.affinity ?? other.spec.affinity)) &&
      (selectedNode === undefined || selectedNode === nodeInfo.node.metadata.name) &&
      hasLabels(nodeInfo.node.metadata.labels, volumeTopology) &&
      (openZones?.has(nodeInfo.zone) ?? true) &&
      (claimNode ? claimNode === nodeInfo.node : hasDevicesFor(store, pod, nodeInfo.slice, nodeInfo.pods))
    );
  };
}

/** A shared claim stays on its node for as long as any pod there has it, even a terminating one. */
function sharedClaimNodeOf(pod: PodObject, nodeInfos: readonly NodeInfo[]): NodeObject | undefined {
  const name = sharedClaimNameOf(pod.spec);
  if (name === undefined) return undefined;
  return nodeInfos.find(({ pods }) => pods.some(({ spec }) => sharedClaimNameOf(spec) === name))?.node;
}

function admits(node: NodeObject, pod: PodObject): boolean {
  return (
    hasLabels(node.metadata.labels, pod.spec.nodeSelector) &&
    (!node.spec.unschedulable || tolerates(pod.spec, CORDON)) &&
    (node.spec.taints ?? []).every((taint) => taint.effect === 'PreferNoSchedule' || tolerates(pod.spec, taint))
  );
}

/** With a skew of one, only the zones with fewest replicas may take another. Tainted nodes count, as by default. */
function leastUsedZones(pod: PodObject, nodeInfos: readonly NodeInfo[]): Set<string> {
  const counts = new Map<string, number>();
  for (const nodeInfo of nodeInfos) {
    if (!hasLabels(nodeInfo.node.metadata.labels, pod.spec.nodeSelector)) continue;
    const replicas = nodeInfo.pods.filter((other) => appOf(other) === appOf(pod) && !isDeleting(other)).length;
    counts.set(nodeInfo.zone, (counts.get(nodeInfo.zone) ?? 0) + replicas);
  }
  const fewest = Math.min(...counts.values());
  return new Set([...counts.keys()].filter((zone) => counts.get(zone) === fewest));
}

/** TaintToleration at its default weight of three, and LeastAllocated at one. */
export function score(pod: PodObject, nodeInfo: NodeInfo): number {
  const free = nodeInfo.freeAfter(requestsOf(pod.spec));
  const leastAllocated =
    (free.millicores / nodeInfo.allocatable.millicores + free.memoryMib / nodeInfo.allocatable.memoryMib) / 2;
  const isAvoided = nodeInfo.node.spec.taints?.some(
    (taint) => taint.effect === 'PreferNoSchedule' && !tolerates(pod.spec, taint),
  );
  return (isAvoided ? 0 : 300) + Math.floor(100 * leastAllocated);
}
