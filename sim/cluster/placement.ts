import { appOf, CORDON, isDeleting, requestsOf, sizeOf, tolerates, totalRequests, ZONE, type Size } from './facts.js';
import { hasLabels, type NodeObject, type PodObject } from './objects.js';
import type { ObjectStore } from './store.js';
import { selectedNodeOf, volumeZoneOf } from './volumes.js';

/** A node with the pods that are bound to it, or assumed to be. */
export class Host {
  readonly allocatable: Size;
  private requested: Size;

  constructor(
    readonly node: NodeObject,
    readonly pods: PodObject[],
  ) {
    this.allocatable = sizeOf(node.status.allocatable);
    this.requested = totalRequests(pods);
  }

  get zone(): string {
    return this.node.metadata.labels?.[ZONE] ?? '';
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
export function filterFor(store: ObjectStore, pod: PodObject, hosts: readonly Host[]): (host: Host) => boolean {
  const requests = requestsOf(pod.spec);
  const selectedNode = selectedNodeOf(store, pod);
  const volumeZone = volumeZoneOf(store, pod);
  const openZones = pod.spec.topologySpreadConstraints && leastUsedZones(pod, hosts);
  return (host) => {
    const free = host.freeAfter(requests);
    return (
      free.millicores >= 0 &&
      free.memoryMib >= 0 &&
      host.pods.length < Number(host.node.status.allocatable.pods) &&
      admits(host.node, pod) &&
      !host.pods.some((other) => appOf(other) === appOf(pod) && (pod.spec.affinity ?? other.spec.affinity)) &&
      (selectedNode === undefined || selectedNode === host.node.metadata.name) &&
      (volumeZone === undefined || volumeZone === host.zone) &&
      (openZones?.has(host.zone) ?? true)
    );
  };
}

function admits(node: NodeObject, pod: PodObject): boolean {
  return (
    hasLabels(node.metadata.labels, pod.spec.nodeSelector) &&
    (!node.spec.unschedulable || tolerates(pod.spec, CORDON)) &&
    (node.spec.taints ?? []).every((taint) => taint.effect === 'PreferNoSchedule' || tolerates(pod.spec, taint))
  );
}

/** With a skew of one, only the zones with fewest replicas may take another. Tainted nodes count, as by default. */
function leastUsedZones(pod: PodObject, hosts: readonly Host[]): Set<string> {
  const counts = new Map<string, number>();
  for (const host of hosts) {
    if (!hasLabels(host.node.metadata.labels, pod.spec.nodeSelector)) continue;
    const replicas = host.pods.filter((other) => appOf(other) === appOf(pod) && !isDeleting(other)).length;
    counts.set(host.zone, (counts.get(host.zone) ?? 0) + replicas);
  }
  const fewest = Math.min(...counts.values());
  return new Set([...counts.keys()].filter((zone) => counts.get(zone) === fewest));
}

/** TaintToleration at its default weight of three, and LeastAllocated at one. */
export function score(pod: PodObject, host: Host): number {
  const free = host.freeAfter(requestsOf(pod.spec));
  const leastAllocated =
    (free.millicores / host.allocatable.millicores + free.memoryMib / host.allocatable.memoryMib) / 2;
  const isAvoided = host.node.spec.taints?.some(
    (taint) => taint.effect === 'PreferNoSchedule' && !tolerates(pod.spec, taint),
  );
  return (isAvoided ? 0 : 300) + Math.floor(100 * leastAllocated);
}
