import { asSentence, finding, type Finding } from '../../model/finding.js';
import type { GroupRefusal } from '../../model/plan.js';
import type { Pod } from '../../model/pod.js';
import { isScalable, type GroupView } from '../state/groups.js';
import type { PlanState } from '../state/plan-state.js';
import { unavailability, unknownTemplate } from './availability.js';
import { MAX_FUTILE_SCALE_UPS } from './futile-scale-ups.js';

const FUTILE = finding(
  'PurchasesDidNotHelp',
  `${String(MAX_FUTILE_SCALE_UPS)} nodes were added for this pod, and it could use none of them.`,
  "Give each zone a group of its own, and check that the group's tags describe its nodes.",
);

const ZONE_UNCERTAIN = finding(
  'ZoneUncertain',
  'The group spans zones, and a group that is sure to suit the pod comes first.',
  'Give each zone a group of its own.',
);

function refusalOf(state: PlanState, pod: Pod, group: GroupView, exhausted: readonly string[]): Finding {
  if (!isScalable(group)) return unavailability(group, state.cluster) ?? unknownTemplate(group);
  const rejections = group.template.zones.map((zone) =>
    state.whatIf(() => state.simulation.check(pod, state.addSimulatedNode(zone))),
  );
  const rejection = rejections.includes(undefined) ? undefined : rejections[0];
  return (
    (rejection && { ...rejection, message: asSentence(rejection.message) }) ??
    unavailability(group, state.cluster) ??
    state.quotas.limitOn(group) ??
    (exhausted.includes(group.name) ? FUTILE : ZONE_UNCERTAIN)
  );
}

/** Why each group cannot help the pod. */
export function refusalsOf(state: PlanState, pod: Pod, exhausted: readonly string[]): GroupRefusal[] {
  return state.cluster.groups.map((group) => ({
    group: group.name,
    ...refusalOf(state, pod, group, exhausted),
  }));
}
