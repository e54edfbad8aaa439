import { CAUSES, isVoluntary } from '../../model/causes.js';
import { sumBy } from '../../model/collections.js';
import { AWAITING_ROOM, finding, findingsAmong, NOTHING_TO_DO, WAIT, type Finding } from '../../model/finding.js';
import type { Blocker } from '../../model/plan.js';
import { podKey, type Pod } from '../../model/pod.js';
import { isoTime } from '../../model/time.js';
import { waitsForCompletion } from '../../policy/drain-rules/annotation.js';
import { ZONE_BALANCE } from '../../policy/zone-balance.js';
import { unreadGroup } from '../provisioning/availability.js';
import type { GroupView } from '../state/groups.js';
import { MINIMUM_REASONS } from '../state/minimums.js';
import type { PlanState } from '../state/plan-state.js';
import type { Command } from './command.js';
import type { Outcome } from './simulate.js';

export const NO_PLACE_TO_MOVE = 'NoPlaceToMovePods';
export const HEADROOM = finding('Headroom', 'Without it the group would be short of headroom.', 'Lower the headroom.');
export const TAKES_OTHER_PODS = finding(
  'TakesOtherPods',
  'Pods from other nodes that are being removed need its room.',
  NOTHING_TO_DO,
);
const ONE_AT_A_TIME = finding(
  'ReplacementQueued',
  'A replacement waits while another does, and while nodes are bought.',
  WAIT,
);

/** The holds that do not apply to a command, because its group keeps its size or refills its zones. */
function waivedHolds({ cause, candidates, replacement, record }: Command): readonly string[] {
  const { ending } = CAUSES[cause];
  // The instance has to go, so the holds that only slow or forbid shrinking do not apply either.
  if (ending === 'evacuate')
    return [ZONE_BALANCE.reason, ...MINIMUM_REASONS, 'ScaleDownDisabled', 'HeadroomLost', 'Cooldown'];
  if (ending !== 'renew') return [];
  const replacedAtMs = candidates[0]?.group.memory.replacedAtMs ?? 0;
  const keepsSize = record ? replacedAtMs >= record.createdAtMs : Boolean(replacement?.leastNodes);
  // The group's own minimum always holds, since the drain could not end below it.
  return [ZONE_BALANCE.reason, ...(keepsSize ? MINIMUM_REASONS.filter((reason) => reason !== 'MinSize') : [])];
}

export interface Objections {
  readonly blockers: readonly Blocker[];
  readonly holds: readonly Finding[];
  /** Waiting will not free the nodes. Otherwise the objections only put the command off. */
  readonly areLasting: boolean;
}

export function isClear({ blockers, holds }: Objections): boolean {
  return blockers.length + holds.length === 0;
}

/** Shows why on the emptiest node of some group: one that the pod is meant for, if there is one. */
function noRoomBlocker({ simulation, cluster, ready }: PlanState, pod: Pod): Blocker {
  const emptiest = cluster.emptiestFirstByGroup.flatMap((names) => names.find((name) => ready.has(name)) ?? []);
  const example = emptiest.find((name) => simulation.suits(pod, simulation.node(name))) ?? emptiest[0];
  const rejection = example === undefined ? undefined : simulation.check(pod, example);
  const detail = rejection && example !== undefined ? ` On ${example}, for one, ${rejection.message}.` : '';
  const remedy = 'Make room elsewhere, or relax what the pod asks for.';
  return { pod: podKey(pod), ...finding(NO_PLACE_TO_MOVE, `It fits on no other node.${detail}`, remedy) };
}

/** What would keep the nodes however long the command waited. */
function lastingObjections(
  state: PlanState,
  command: Command,
  outcome: Outcome | undefined,
): Omit<Objections, 'areLasting'> {
  const { cause, candidates, replacement } = command;
  const views = candidates.map(({ view }) => view);
  const stranded = outcome?.stranded ?? [];
  const own = stranded.filter(({ nodeName }) => candidates.some(({ name }) => name === nodeName));
  // Only a renewal is sure to launch in the group that it shrinks.
  const addedNodes = CAUSES[cause].ending === 'renew' ? (outcome?.newNodes.length ?? replacement?.leastNodes) : 0;
  const minimum = state.minimums.holdOn(views, addedNodes) ?? (outcome?.losesHeadroom ? HEADROOM : undefined);
  return {
    blockers: [...candidates.flatMap(({ blockers }) => blockers), ...own.map((pod) => noRoomBlocker(state, pod))],
    holds: findingsAmong([
      minimum,
      ...candidates.flatMap(({ holds }) => holds),
      ...(command.holds ?? []),
      !minimum && state.minimums.wouldUnbalance(views) && ZONE_BALANCE,
      own.length < stranded.length && TAKES_OTHER_PODS,
    ]),
  };
}

/** The group would be below its minimum of Ready nodes until the nodes on their way have started. */
function awaitsMinimum(
  { ready, spare }: PlanState,
  { managedNodes, counts, minSize, scheduledMinSize }: GroupView,
): boolean {
  const readyUnits = sumBy(managedNodes, ({ node, instance }) =>
    ready.has(node.name) || spare.has(node.name) ? instance.weight : 0,
  );
  return counts.starting + counts.unregistered > 0 && readyUnits < Math.max(minSize, scheduledMinSize);
}

/** What passes with time. */
function delays(state: PlanState, command: Command, outcome: Outcome | undefined): Finding[] {
  const { snapshot, nowMs } = state.cluster;
  const { record, replacement, unneededSinceMs = -Infinity } = command;
  const isQueued =
    replacement !== undefined &&
    (state.launches.size > (outcome?.newNodes.length ?? 0) ||
      state.replacements.size > 0 ||
      snapshot.records.some(({ phase }) => phase === 'waiting'));
  return command.candidates.flatMap(({ view, group, cooldowns }) => {
    const { scaleDownUnneededTimeMs, scaleDownUnreadyTimeMs } = group.options;
    const dueAtMs = unneededSinceMs + (view.isReady ? scaleDownUnneededTimeMs : scaleDownUnreadyTimeMs);
    return findingsAmong([
      nowMs < dueAtMs && finding('UnneededTime', `It goes at ${isoTime(dueAtMs)} if it stays unneeded.`, WAIT),
      group.group.readError !== undefined && unreadGroup(group.group.readError),
      ...cooldowns,
      isQueued && ONE_AT_A_TIME,
      record && (Boolean(outcome?.awaitedGroups.size) || awaitsMinimum(state, group)) && AWAITING_ROOM,
    ]);
  });
}

/** A drain that is not Ebbtide's choice waits only for room that is on its way, and only as long as that may take. */
function validateInvoluntary({ cluster }: PlanState, { record }: Command, outcome: Outcome | undefined): Objections {
  const waitedMs = cluster.nowMs - (record?.stageStartedAtMs ?? 0);
  const isAwaited = [...(outcome?.awaitedGroups ?? [])].some(
    ({ options }) => waitedMs < options.maxNodeProvisionTimeMs,
  );
  return { blockers: [], holds: isAwaited ? [AWAITING_ROOM] : [], areLasting: false };
}

/**
 * The one gate, for new commands and for those that wait: a command starts when nothing objects. It returns the first
 * of three rounds of objections that has any. Without an outcome it leaves out what only a simulation can tell.
 */
export function validate(state: PlanState, command: Command, outcome?: Outcome): Objections {
  const { cause, candidates } = command;
  if (!isVoluntary(cause)) return validateInvoluntary(state, command, outcome);
  const waived = waivedHolds(command);
  const applying = (holds: readonly Finding[]): Finding[] => holds.filter(({ reason }) => !waived.includes(reason));

  const { blockers, holds } = lastingObjections(state, command, outcome);
  const lasting = applying(holds);
  if (lasting.length > 0 || !blockers.every(waitsForCompletion)) return { blockers, holds: lasting, areLasting: true };

  const delayed = { blockers, holds: applying(delays(state, command, outcome)), areLasting: false };
  if (!isClear(delayed)) return delayed;

  const { budgets, cluster } = state;
  const views = candidates.map(({ view }) => view);
  const limits = findingsAmong([...cluster.holds, ...views.map((view) => budgets.holdOn(view))]);
  if (limits.length === 0 && views.some((view) => budgets.wouldUnbalance(view))) limits.push(ZONE_BALANCE);
  return { blockers: views.flatMap((view) => budgets.blockersOn(view)), holds: applying(limits), areLasting: false };
}
