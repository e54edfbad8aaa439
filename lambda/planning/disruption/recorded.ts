import { CAUSES, isRoll, isVoluntary, mustGo } from '../../model/causes.js';
import { NO_PLACE_TO_MOVE } from '../../model/finding.js';
import { isLeaving } from '../../model/group.js';
import { isOptedOut } from '../../model/node-marks.js';
import { needsEviction, podKey, type Pod } from '../../model/pod.js';
import { growthHold } from '../provisioning/availability.js';
import { groupOf } from '../state/cluster-state.js';
import { causeOf, isManaged, type ManagedNode } from '../state/nodes.js';
import { fitsIfRestored } from '../state/placement.js';
import type { NewNode, PlanState } from '../state/plan-state.js';
import { settleZonelessNodes } from '../state/upcoming.js';
import { isAdopted } from './adoptions.js';
import { Candidate } from './candidates.js';
import type { Command } from './command.js';
import { isSuccessor, simulate, type Outcome } from './simulate.js';

/** A command that began before this plan. */
export interface Reservation {
  readonly command: Command;
  readonly outcome: Outcome;
}

function commandFor(state: PlanState, view: ManagedNode): Command {
  const message = 'Its pods now have Ready nodes to go to.';
  const record = isAdopted(view) ? undefined : view.record;
  return { cause: causeOf(view), candidates: [new Candidate(state, view)], message, record };
}

/** The first running pod with no room. Cancelling would not save a terminating pod, so that one's room is bought. */
function firstStranded({ stranded }: Outcome, view: ManagedNode): Pod | undefined {
  return stranded.find((pod) => !isSuccessor(pod, view));
}

/** Whether pending pods took the drain's room, and would not fit on its node either. Cancelling would then help no pod. */
function lostRoomToPendingPods(state: PlanState, view: ManagedNode): boolean {
  const { simulation, expectedPods, ready } = state;
  const isRefused = (pod: Pod): boolean => pod.nodeName === undefined && pod.unscheduledReason === 'Unschedulable';
  const placements = [...expectedPods.keys()]
    .filter((name) => ready.has(name))
    .flatMap((name) =>
      simulation
        .podsOn(name)
        .filter(isRefused)
        .map((pod) => ({ pod, name })),
    );
  return state.whatIf(() => {
    for (const { pod, name } of placements) simulation.unplace(pod, name);
    if (placements.some(({ pod }) => fitsIfRestored(state, pod, view))) return false;
    return !firstStranded(simulate(state, commandFor(state, view)), view);
  });
}

/** Whether nodes are launched for its pods if they lose their room. Otherwise the node stays after all. */
function buysRoom(state: PlanState, view: ManagedNode): boolean {
  const cause = causeOf(view);
  return CAUSES[cause].ending === 'evacuate' || (mustGo(cause) && !growthHold(state, groupOf(state.cluster, view)));
}

/** Undefined when the drain is cancelled, because it would or might strand a pod. */
function reserveForVoluntaryDrain(state: PlanState, view: ManagedNode): Reservation | undefined {
  const command = commandFor(state, view);
  const unknown = command.candidates[0]?.notModelledFor(command.cause);
  if (unknown) {
    const { pod, reason, message } = unknown;
    return void state.cancelDrain(view, { reason, message: `${pod} keeps the node. ${message}`, pod, isFailure: true });
  }
  if (buysRoom(state, view)) return { command, outcome: simulate(state, command) };
  const outcome = state.transaction(
    () => simulate(state, command),
    (result) => !firstStranded(result, view),
  );
  const pod = firstStranded(outcome, view);
  if (!pod) return { command, outcome };
  if (lostRoomToPendingPods(state, view)) return { command, outcome: simulate(state, command) };
  const message = `${podKey(pod)} no longer has anywhere to go.`;
  state.cancelDrain(view, { reason: NO_PLACE_TO_MOVE, message, pod: podKey(pod), isFailure: true });
  return undefined;
}

/** Waiting for a turn behind the other drains of a roll is no failure. */
function isOverdue({ cluster, budgets }: PlanState, view: ManagedNode): boolean {
  const { snapshot, nowMs } = cluster;
  if (nowMs <= (view.record?.giveUpAtMs ?? 0)) return false;
  const provisionTimeMs = groupOf(cluster, view).options.maxNodeProvisionTimeMs;
  const hasJustMoved = snapshot.records.some(
    ({ cause, phase, closedAtMs = nowMs }) =>
      isRoll(cause) && (phase === 'terminating' || phase === 'done') && nowMs < closedAtMs + provisionTimeMs,
  );
  return !(isRoll(causeOf(view)) && (budgets.isRollMoving || hasJustMoved));
}

/** Undefined when the replacement is abandoned. */
function reserveForWaiting(state: PlanState, view: ManagedNode): Reservation | undefined {
  const abandon = (message: string, pod?: string): undefined =>
    void state.cancelDrain(view, { reason: 'ReplacementAbandoned', message, pod, isFailure: true });
  if (isOptedOut(view.node)) return abandon('The node was annotated to stay.');
  if (isOverdue(state, view)) {
    return abandon('The node could not be drained within the time for its replacement.');
  }
  const command = commandFor(state, view);
  const mayGoOn = ({ stranded }: Outcome): boolean => stranded.length === 0 || buysRoom(state, view);
  const outcome = state.transaction(() => simulate(state, command), mayGoOn);
  const [pod] = outcome.stranded;
  if (!pod || mayGoOn(outcome)) {
    state.budgets.chargeWaiting(view, command.cause);
    return { command, outcome };
  }
  return abandon(`No replacement is coming that could take ${podKey(pod)}.`, podKey(pod));
}

/**
 * Reserves room for the pods of every drain under way and every waiting replacement, whatever its cause. Those that
 * cannot be cancelled choose first. The pods that the reservations leave stranded need new nodes.
 */
export function reserveRoom(state: PlanState): Reservation[] {
  const running = [...state.runningDrains.values()];
  const involuntary = running
    .filter((view) => !isVoluntary(causeOf(view)))
    .map((view) => commandFor(state, view))
    .map((command) => ({ command, outcome: simulate(state, command) }));
  // AWS may hold a terminating instance for long, and its pods need their room whoever evicts them.
  const held = state.cluster.nodes
    .filter(isManaged)
    .filter(
      ({ condition, instance, pods }) => condition === 'leaving' && isLeaving(instance) && pods.some(needsEviction),
    )
    .map((view): Command => ({ cause: 'lifecycle-hook', candidates: [new Candidate(state, view)], message: '' }))
    .map((command) => ({ command, outcome: simulate(state, command) }));
  const voluntary = running
    .filter((view) => isVoluntary(causeOf(view)))
    .flatMap((view) => reserveForVoluntaryDrain(state, view) ?? []);
  for (const view of state.runningDrains.values()) {
    // A drain whose record cannot be read takes no step, so it would keep the other drains waiting for ever.
    if (!state.cluster.snapshot.unreadableRecords?.[view.instance.id]) state.budgets.charge(view, causeOf(view));
  }

  const waiting = state.cluster.nodes
    .filter(isManaged)
    .filter((view) => view.record?.phase === 'waiting' && !isAdopted(view))
    .sort((a, b) => a.node.createdAtMs - b.node.createdAtMs);
  for (const { node } of waiting) state.ready.remove(node.name);
  const replaced = waiting.flatMap((view) => reserveForWaiting(state, view) ?? []);
  settleZonelessNodes(state);
  return [...involuntary, ...held, ...voluntary, ...replaced];
}

/** The reservations, with the room that this plan has bought for them counted in. */
export function withLaunches(state: PlanState, reservations: readonly Reservation[]): Reservation[] {
  return reservations.map(({ command, outcome }) => {
    const { stranded, awaitedGroups } = outcome;
    const isFor = ({ pods }: NewNode): boolean => pods.some((pod) => stranded.includes(pod));
    const launches = stranded.length > 0 ? [...state.launches.values()].filter(isFor) : [];
    return {
      command,
      outcome: {
        ...outcome,
        stranded: stranded.filter((pod) => !launches.some(({ pods }) => pods.includes(pod))),
        awaitedGroups: new Set([...awaitedGroups, ...launches.map(({ group }) => group)]),
      },
    };
  });
}
