import { isActive, type GroupState, type Instance } from '../../model/group.js';

/**
 * With AZRebalance active, zones more than one apart make AWS terminate an instance of its own choosing in the
 * fuller zone. `isGone` marks the instances whose removal is counted as done.
 */
export function wouldUnbalance(group: GroupState, instance: Instance, isGone: (other: Instance) => boolean): boolean {
  if (group.zones.length < 2 || group.suspendedProcesses.includes('AZRebalance')) return false;
  const counts = new Map<string, number>();
  for (const other of group.instances) {
    if (isActive(other) && (other === instance || !isGone(other)))
      counts.set(other.zone, (counts.get(other.zone) ?? 0) + 1);
  }
  return (counts.get(instance.zone) ?? 0) < Math.max(...counts.values());
}
