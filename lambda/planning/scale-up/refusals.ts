import { asSentence, finding, type Finding } from '../../model/finding.js';
import type { GroupRefusal } from '../../model/plan.js';
import type { Pod } from '../../model/pod.js';
import { isGrowable, type GroupView } from '../survey/views.js';
import { unavailability, unknownTemplate } from './availability.js';
import type { Buyer } from './buyer.js';
import { MAX_FUTILE_PURCHASES } from './futile-purchases.js';

const FUTILE = finding(
  'PurchasesDidNotHelp',
  `${String(MAX_FUTILE_PURCHASES)} nodes were added for this pod, and it could use none of them.`,
  "Give each zone a group of its own, and check that the group's tags describe its nodes.",
);

const ZONE_UNCERTAIN = finding(
  'ZoneUncertain',
  'The group spans zones, and a group that is sure to suit the pod comes first.',
  'Give each zone a group of its own.',
);

function refusalOf({ board, ledger }: Buyer, pod: Pod, group: GroupView, exhausted: readonly string[]): Finding {
  if (!isGrowable(group)) return unavailability(group, board.survey) ?? unknownTemplate(group);
  const rejections = group.template.zones.map((zone) =>
    board.tryOut(() => board.simulation.check(pod, board.imagine(zone))),
  );
  const rejection = rejections.includes(undefined) ? undefined : rejections[0];
  return (
    (rejection && { ...rejection, message: asSentence(rejection.message) }) ??
    unavailability(group, board.survey) ??
    ledger.limitOn(group) ??
    (exhausted.includes(group.name) ? FUTILE : ZONE_UNCERTAIN)
  );
}

/** Why each group cannot help the pod. */
export function refusalsOf(buyer: Buyer, pod: Pod, exhausted: readonly string[]): GroupRefusal[] {
  return buyer.board.survey.groups.map((group) => ({ group: group.name, ...refusalOf(buyer, pod, group, exhausted) }));
}
