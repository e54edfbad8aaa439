import type { Instance } from '../../model/group.js';
import type { PodScaleUp } from '../../model/memory.js';
import { isWorkload, type Pod } from '../../model/pod.js';
import { isPending } from '../../model/record.js';
import { isExpendableWithDevices } from '../state/devices.js';
import { isScalable } from '../state/groups.js';
import type { ManagedNode } from '../state/nodes.js';
import type { PlanState } from '../state/plan-state.js';
import { templateIn } from '../state/templates/group-template.js';
import { awaitsGang } from './pod-decisions.js';
import { zonesNeededBy } from './zonal-pods.js';

export const MAX_FUTILE_SCALE_UPS = 3;

/**
 * A scale-up was futile if a new node stays empty, or if no new node can suit the pod. A node that other pods took was
 * still of use, unless expendable pods took its devices, for which none is preempted. Nodes outside the zones that the pod
 * needs are left to the limit on a search for a zone.
 */
function wasFutile(state: PlanState, pod: Pod, scaleUp: PodScaleUp): boolean {
  const { cluster, simulation } = state;
  const group = cluster.groupByName.get(scaleUp.group);
  if (!group) return false;
  const zones = isScalable(group) ? zonesNeededBy(state, group, pod) : undefined;
  const isNew = ({ id, zone }: Instance): boolean =>
    (cluster.instanceMemory[id]?.firstSeenAtMs ?? 0) > scaleUp.atMs && (zones?.includes(zone) ?? true);
  const managedNodes = group.managedNodes.filter(({ instance }) => isNew(instance));
  const takesDevices = (other: Pod): boolean =>
    isExpendableWithDevices(other, cluster) && cluster.claimCatalog.wantsDevices(pod);
  const isWasted = ({ condition, pods }: ManagedNode): boolean =>
    ['ready', 'set-aside'].includes(condition) && (!pods.some(isWorkload) || pods.some(takesDevices));
  if (managedNodes.some(isWasted)) return true;
  const nodes = [
    ...managedNodes.map(({ node }) => simulation.node(node.name)),
    ...group.booting.filter(isNew).flatMap(({ zone }) => templateIn(group, zone)?.node ?? []),
  ];
  return nodes.length > 0 && !nodes.some((node) => simulation.suits(pod, node));
}

/** Keeps the scale-ups of pods that are unbound or on a node that is to go, and counts those that left their pod unschedulable. */
export function reviewScaleUps(state: PlanState, unschedulableUids: ReadonlySet<string>): Record<string, PodScaleUp> {
  const { memory, settings, nowMs, nodes, podsByNode } = state.cluster;
  const scaleUps: Record<string, PodScaleUp> = {};
  const leaving = nodes.flatMap(({ condition, record, pods }) =>
    condition === 'draining' || condition === 'leaving' || (record && isPending(record)) ? pods : [],
  );
  for (const pod of [...(podsByNode.get(undefined) ?? []), ...leaving]) {
    const scaleUp = memory.purchases[pod.uid];
    if (!scaleUp || nowMs - scaleUp.atMs > settings.nodeGroupBackoffResetTimeoutMs) continue;
    const { group, futileCounts } = scaleUp;
    // A pod that waits for its gang leaves its new node empty, and is refused again once that node has gone.
    const isLeftUnbound = unschedulableUids.has(pod.uid) || awaitsGang(pod);
    scaleUps[pod.uid] =
      !scaleUp.isCounted && isLeftUnbound && wasFutile(state, pod, scaleUp)
        ? { ...scaleUp, isCounted: true, futileCounts: { ...futileCounts, [group]: (futileCounts[group] ?? 0) + 1 } }
        : scaleUp;
  }
  return scaleUps;
}

export function exhaustedGroups(scaleUp: PodScaleUp | undefined): string[] {
  if (!scaleUp) return [];
  return Object.entries(scaleUp.futileCounts).flatMap(([group, count]) =>
    count >= MAX_FUTILE_SCALE_UPS ? [group] : [],
  );
}
