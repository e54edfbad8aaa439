import type { Group, Instance } from '../../model/group.js';
import { isWorkload } from '../../model/pod.js';
import type { PlanInput } from './input.js';

/** All of its pods are newer than the last plan, so they are not the ones that it was launched for. */
function isRefilled({ id }: Instance, { nodeByInstance, podsByNode, snapshot }: PlanInput): boolean {
  const node = nodeByInstance.get(id);
  const pods = (node && podsByNode.get(node.name)?.filter(isWorkload)) ?? [];
  return pods.length > 0 && pods.every(({ createdAtMs }) => createdAtMs > (snapshot.lastPlannedAtMs ?? Infinity));
}

/** It comes alone, and the usual timer would have kept the node that it stands in for. Several at once are a burst. */
function isBoughtBack({ id }: Instance, group: Group, { memory, snapshot, settings, nowMs }: PlanInput): boolean {
  if (id in memory.instances) return false;
  const hasJustShrunk = snapshot.records.some(
    ({ group: name, cause, phase, createdAtMs }) =>
      name === group.name &&
      cause === 'unneeded' &&
      phase !== 'cancelled' &&
      nowMs - createdAtMs < settings.scaleDownUnneededTimeMs,
  );
  return hasJustShrunk && group.instances.every((other) => other.id === id || other.id in memory.instances);
}

/** Whether this plan sees that pods keep coming for the instance. Only the timers that adapt need to know. */
export function showsRecurringDemand(instance: Instance, group: Group, input: PlanInput): boolean {
  if (input.settings.consolidation !== 'replace') return false;
  return isRefilled(instance, input) || isBoughtBack(instance, group, input);
}
