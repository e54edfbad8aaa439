import { sumBy } from '../model/collections.js';
import { counted } from '../model/finding.js';
import { isActive, launchedUnits, type Instance } from '../model/group.js';
import type { Removal, Withdrawal } from '../model/plan.js';
import { isOpen, leftAloneUntilMs, removalIdOf } from '../model/record.js';
import type { Survey } from './survey/survey.js';
import type { GroupView } from './survey/views.js';

/** If Nodes were being matched wrongly, this bounds the harm that one iteration can do. */
const MAX_UNREGISTERED_REMOVALS = 5;

/** The group's instances whose removal is under way and that desired capacity still includes. */
export function departingInstances({ group, members }: GroupView, survey: Survey): Instance[] {
  const draining = new Set(members.filter(({ condition }) => condition === 'draining').map(({ instance }) => instance));
  return group.instances.filter((instance) => {
    const record = survey.recordByInstance.get(instance.id);
    const isDeparting =
      record && record.cancellation === undefined ? record.cause !== 'spot-interruption' : draining.has(instance);
    return isDeparting && isActive(instance);
  });
}

export function departingUnits(view: GroupView, survey: Survey): number {
  return sumBy(departingInstances(view, survey), ({ weight }) => weight);
}

export function planWithdrawals(survey: Survey): Withdrawal[] {
  return survey.groups.flatMap((view) => {
    const { name, group, launchFailure } = view;
    const to = Math.max(launchedUnits(group), view.minSize + departingUnits(view, survey));
    if (launchFailure === undefined || to >= group.desiredCapacity) return [];
    const message = `${counted(group.desiredCapacity - to, 'unit')} of ${name} could not be launched: ${launchFailure}`;
    return [{ group: name, from: group.desiredCapacity, to, message }];
  });
}

/** True only when Ebbtide watched the instance from its start, and so knows that it never had a Node. */
export function neverRegistered(instance: Instance, group: GroupView, survey: Survey): boolean {
  const memory = survey.instanceMemory[instance.id];
  const launchedAtMs = survey.snapshot.machines[instance.id]?.launchedAtMs;
  if (!memory || memory.hadNode || launchedAtMs === undefined) return false;
  const allowedMs = group.options.maxNodeProvisionTimeMs;
  const mayBeItsNode = survey.snapshot.cluster.nodes.some(
    ({ name, instanceId, createdAtMs }) =>
      instanceId === undefined && !name.startsWith('fargate-') && Math.abs(createdAtMs - launchedAtMs) < allowedMs,
  );
  return memory.firstSeenAtMs - launchedAtMs < allowedMs && !mayBeItsNode;
}

export function planUnregisteredRemovals(survey: Survey): Removal[] {
  const { nowMs } = survey;
  const removals: Removal[] = [];
  for (const group of survey.groups) {
    if (group.lost.length === 0 || group.group.readError !== undefined) continue;
    let spareUnits = group.group.desiredCapacity - departingUnits(group, survey) - group.minSize;
    for (const instance of group.lost) {
      const record = survey.recordByInstance.get(instance.id);
      const isTaken = record && (isOpen(record) || record.phase === 'done' || nowMs < leftAloneUntilMs(record));
      const isDue = survey.instanceMemory[instance.id]?.timedOut && neverRegistered(instance, group, survey);
      if (isTaken || !isDue || instance.weight > spareUnits) continue;
      spareUnits -= instance.weight;
      removals.push({
        instanceId: instance.id,
        group: group.name,
        removalId: removalIdOf(instance.id, nowMs),
        cause: 'unregistered',
        message: `${instance.id} never joined the cluster.`,
      });
    }
  }
  return removals.slice(0, MAX_UNREGISTERED_REMOVALS);
}
