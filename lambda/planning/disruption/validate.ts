import { CAUSES, isSwap, isVoluntary, mustGo } from '../../model/causes.js';
import {
  AWAITING_ROOM,
  finding,
  findingsAmong,
  NO_PLACE_TO_MOVE,
  NO_ROOM,
  TAKES_OTHER_PODS,
  type Finding,
} from '../../model/finding.js';
import type { Blocker } from '../../model/plan.js';
import { needsEviction, podKey, type Pod } from '../../model/pod.js';
import { waitsForCompletion } from '../../policy/drain-rules/annotation.js';
import { NOT_ENOUGH_PDB } from '../../policy/drain-rules/pdb.js';
import { workloadShortage } from '../../policy/drain-rules/workload.js';
import { isRecovering } from '../../policy/availability.js';
import { ZONE_BALANCE } from '../../policy/zone-balance.js';
import { growthHold } from '../provisioning/availability.js';
import { limitOnTies, zoneRefusal } from '../provisioning/zone-search.js';
import { isExpendableWithDevices } from '../state/devices.js';
import { isScalable } from '../state/groups.js';
import type { NewNode, PlanState } from '../state/plan-state.js';
import { templateIn } from '../state/templates/group-template.js';
import type { Candidate } from './candidates.js';
import type { Command } from './command.js';
import { delays, isDisruptive } from './delays.js';
import { backoffAfterSwap } from './losses.js';
import type { Outcome } from './simulate.js';
import { SUCCESSION_HOLDS, waiversOf } from './waivers.js';

export const HEADROOM = finding('Headroom', 'Without it the group would be short of headroom.', 'Lower the headroom.');

const TIGHT_FIT = finding(
  'TightFit',
  'Its last drain ran out of room, and another may too.',
  'Make room elsewhere, or wait a day.',
);

export interface Objections {
  readonly blockers: readonly Blocker[];
  readonly holds: readonly Finding[];
  /** Waiting will not free the nodes. Otherwise the objections only put the command off. */
  readonly areLasting: boolean;
}

export function isClear({ blockers, holds }: Objections): boolean {
  return blockers.length + holds.length === 0;
}

export function firstObjection({ blockers: [blocker], holds }: Objections): Finding | undefined {
  return blocker ? { ...blocker, message: `${blocker.pod} keeps it. ${blocker.message}` } : holds[0];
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

/** Why the node's group cannot launch for its pods that have nowhere to go. */
function launchHold(state: PlanState, { group }: Candidate, stranded: readonly Pod[]): Finding | undefined {
  if (stranded.length === 0) return undefined;
  const [zonal] = isScalable(group) ? stranded.flatMap((pod) => zoneRefusal(state, group, pod) ?? []) : [];
  return growthHold(state, group) ?? zonal;
}

/** Says what a drain needs, when no node can be added for its pods. */
function noRoomHold(hold: Finding | undefined): Finding | undefined {
  const remedy = 'Or let its pods go without room: `ebbtide drain --disrupt`.';
  return hold && finding(NO_ROOM, `No node can be added for its pods. ${hold.message}`, `${hold.remedy} ${remedy}`);
}

/** What a drain that has started waits for, as far as a plan can tell. */
export function reviewRunning(state: PlanState, { cause, candidates }: Command, outcome: Outcome): Objections {
  const { stranded, awaitedGroups } = outcome;
  const batch = candidates.flatMap((each) => each.blockersFor(cause)).filter(waitsForCompletion);
  return {
    blockers: [...stranded.map((pod) => noRoomBlocker(state, pod)), ...batch],
    holds: findingsAmong([
      awaitedGroups.size > 0 && AWAITING_ROOM,
      ...candidates.map((each) => noRoomHold(launchHold(state, each, stranded))),
    ]),
    areLasting: false,
  };
}

/** Without this, a roll with no room first would take every node of a group whose new nodes do not come up. */
function failingReplacements({ record }: Command, { group }: Candidate): Finding | undefined {
  const sinceMs = record?.createdAtMs ?? 0;
  const { backoff } = group;
  const unready = group.managedNodes.find(
    ({ condition, node }) => condition === 'unready' && node.createdAtMs > sinceMs,
  );
  const message =
    backoff?.message ?? group.launchFailure ?? (unready && `The new node ${unready.node.name} is not ready.`);
  const remedy = "Correct the group's launch settings.";
  return message === undefined
    ? undefined
    : finding(SUCCESSION_HOLDS.failing, `Its group cannot replace it. ${message}`, remedy);
}

/** The scheduler would give a new node's devices to an expendable pod that waits, and preempt it for no other. */
function contestedDevices(state: PlanState, newNodes: readonly NewNode[]): Finding | undefined {
  const { claimCatalog, podsByNode } = state.cluster;
  const contested = newNodes.find(({ pods }) => pods.some((pod) => claimCatalog.wantsDevices(pod)));
  const template = contested && templateIn(contested.group, contested.zone);
  if (!template) return undefined;
  const rival = state.whatIf(() => {
    const name = state.addSimulatedNode(template);
    const isRival = (pod: Pod): boolean =>
      pod.unscheduledReason === 'Unschedulable' && isExpendableWithDevices(pod, state.cluster);
    return podsByNode.get(undefined)?.find((pod) => isRival(pod) && state.simulation.fits(pod, name));
  });
  if (!rival) return undefined;
  const message = `The expendable pod ${podKey(rival)} waits, and would take the devices of its replacement.`;
  return finding('DevicesContested', message, 'Let the expendable pods that claim devices finish, or gate them.');
}

/** A swap has passed the test of the scheduler's order already, so one that ran out of room cannot be judged again. */
function holdOnSwap({ cluster }: PlanState, { view, group, movedPodsInVain }: Candidate): Finding | undefined {
  const ranOutOfRoom = movedPodsInVain && view.record?.cancellation?.reason === NO_PLACE_TO_MOVE;
  return ranOutOfRoom ? TIGHT_FIT : backoffAfterSwap(group.memory.swapLoss, cluster.nowMs);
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
  const minimum = state.minimums.holdOn(views, addedNodes);
  // A node that has to go is cordoned, and its batch pods are waited for then.
  const blockers = candidates
    .flatMap((each) => each.blockersFor(cause))
    .filter((each) => !(mustGo(cause) && waitsForCompletion(each)));
  return {
    blockers: [...blockers, ...(command.blockers ?? []), ...own.map((pod) => noRoomBlocker(state, pod))],
    holds: findingsAmong([
      minimum,
      outcome?.losesHeadroom && (!minimum || mustGo(cause)) && HEADROOM,
      ...candidates.flatMap(({ holds }) => holds),
      ...(command.holds ?? []),
      ...(isSwap(cause) && replacement ? candidates.map((each) => holdOnSwap(state, each)) : []),
      !minimum && state.minimums.wouldUnbalance(views) && ZONE_BALANCE,
      own.length < stranded.length && TAKES_OTHER_PODS,
      stranded.length === 0 && outcome?.repeatsFailure && TIGHT_FIT,
      ...(replacement ? candidates.map((each) => noRoomHold(launchHold(state, each, own))) : []),
      isVoluntary(cause) && contestedDevices(state, outcome?.newNodes ?? []),
      noRoomHold(limitOnTies(state, outcome?.newNodes ?? [])),
      ...(isDisruptive(command, outcome) && stranded.length > 0
        ? candidates.map((each) => failingReplacements(command, each))
        : []),
    ]),
  };
}

/** A batch pod finishes. For a command that has begun, a budget is also expected to recover with its workload. */
function isPassing({ cluster }: PlanState, { candidates, record }: Command, blocker: Blocker): boolean {
  if (!record || blocker.reason !== NOT_ENOUGH_PDB) return waitsForCompletion(blocker);
  const pod = candidates.flatMap(({ view }) => view.pods).find((each) => podKey(each) === blocker.pod);
  const workload = pod && cluster.rules.workloadOf(pod);
  return workload !== undefined && isRecovering(cluster.rules.availabilityOf(workload));
}

/** A workload that is short because of another drain is no reason not to start: the two then take turns to evict. */
function recoveringWorkloads({ cluster, budgets }: PlanState, { view }: Candidate): Blocker[] {
  return view.pods.filter(needsEviction).flatMap((pod) => {
    const shortage = workloadShortage(pod, cluster.rules);
    const isOwnDoing = shortage && budgets.isDraining(cluster.rules.workloadOf(pod));
    return shortage && !isOwnDoing ? { pod: podKey(pod), ...shortage } : [];
  });
}

/** What the drains that are under way, or the calendar, leave no place for. */
function limits(state: PlanState, { cause, candidates, record, replacement }: Command): Omit<Objections, 'areLasting'> {
  const { budgets, cluster } = state;
  const views = candidates.map(({ view }) => view);
  const holds = findingsAmong([...cluster.holds, ...views.map((view) => budgets.holdOn(view, cause))]);
  if (holds.length === 0 && views.some((view) => budgets.wouldUnbalance(view))) holds.push(ZONE_BALANCE);
  // A roll's replacements boot side by side, and the drains that follow take turns with a budget that they share.
  const launchesAhead = replacement !== undefined && !record && mustGo(cause);
  const pdbBlockers = launchesAhead ? [] : views.flatMap((view) => budgets.blockersOn(view));
  const recovering = record || cause === 'repair' ? [] : candidates.flatMap((each) => recoveringWorkloads(state, each));
  return { blockers: [...pdbBlockers, ...recovering], holds };
}

/**
 * The one gate, for new commands and for those that wait: a command starts when nothing objects. It returns the first
 * of three rounds of objections that has any. Without an outcome it leaves out what only a simulation can tell.
 */
export function validate(state: PlanState, command: Command, outcome?: Outcome): Objections {
  const { heedsBlocker, heedsHold } = waiversOf(command);
  const heeded = ({ blockers, holds }: Omit<Objections, 'areLasting'>, areLasting: boolean): Objections => ({
    blockers: blockers.filter(heedsBlocker),
    holds: holds.filter(heedsHold),
    areLasting,
  });
  const lasting = heeded(lastingObjections(state, command, outcome), true);
  const { blockers } = lasting;
  if (lasting.holds.length > 0 || !blockers.every((blocker) => isPassing(state, command, blocker))) return lasting;

  const delayed = heeded({ blockers, holds: delays(state, command, outcome) }, false);
  return isClear(delayed) ? heeded(limits(state, command), false) : delayed;
}
