import { CAUSES, isSwap, mustGo } from '../../model/causes.js';
import { asDraining } from '../../model/node-marks.js';
import type { Taint } from '../../model/taint.js';
import {
  builtInOwnerOf,
  dependsOnOthers,
  isPlaceholder,
  isTerminating,
  isWorkload,
  largestFirst,
  needsEviction,
  ordinalOf,
  podKey,
  type Pod,
} from '../../model/pod.js';
import { CANDIDATE_TAINT } from '../../model/well-known.js';
import { urgencyOf } from '../../policy/deadlines.js';
import { isLeftToFinish } from '../../policy/drain-rules/batch.js';
import { isExpendable, type RuleContext } from '../../policy/drain-rules/rule.js';
import { successorOf } from '../../policy/availability.js';
import { tolerates } from '../../scheduling/node-matching.js';
import { launchEmptyNode, pack } from '../provisioning/packing.js';
import { exemption } from '../provisioning/pod-decisions.js';
import { groupEquivalentPods, type PodEquivalenceGroup } from '../provisioning/pod-groups.js';
import { SuitableGroups } from '../provisioning/suitable-groups.js';
import { isExpendableWithDevices } from '../state/devices.js';
import type { GroupView } from '../state/groups.js';
import { termsOf, type NodeView } from '../state/nodes.js';
import { placeAnywhere, placeIn, placeOnEmptiest, placeOnReady, placeOnReplacement } from '../state/placement.js';
import type { NewNode, PlanState } from '../state/plan-state.js';
import type { Candidate } from './candidates.js';
import type { Command, Replacement } from './command.js';

const SOFT_TAINT: Taint = { key: CANDIDATE_TAINT, value: '', effect: 'PreferNoSchedule' };
const EMPTIEST_NODES_SCORED = 30;

type Place = (pod: Pod) => string | undefined;

/** What a command would do to the pods of its nodes. */
export interface Outcome {
  /** Real pods that found no room. Some may be from other nodes, whose removal had counted on these. */
  readonly stranded: readonly Pod[];
  readonly losesHeadroom: boolean;
  /** The node's last drain moved pods in vain, and in the scheduler's order they may not fit this time either. */
  readonly repeatsFailure: boolean;
  /** The groups whose nodes take some of the pods, but are not Ready yet. */
  readonly awaitedGroups: ReadonlySet<GroupView>;
  readonly newNodes: readonly NewNode[];
}

/** A StatefulSet recreates a terminating pod only once it is gone, so no pending pod asks for its room meanwhile. */
function comesBack(pod: Pod, { controllerOf }: RuleContext): boolean {
  const owner = builtInOwnerOf(pod);
  if (owner?.kind !== 'StatefulSet') return false;
  if (!controllerOf) return true;
  const { replicas = 0, firstOrdinal = 0 } = controllerOf(pod.namespace, owner) ?? {};
  const index = ordinalOf(pod) - firstOrdinal;
  return index >= 0 && index < replicas;
}

/** The pods that would need another node if this one went. Where a pod that is not modelled would go is unknown. */
export function podsToMove({ simulation, cluster }: PlanState, name: string): Pod[] {
  return simulation
    .podsOn(name)
    .filter(
      (pod) =>
        isWorkload(pod) &&
        !isExpendable(pod, cluster.settings) &&
        pod.needs.unmodelled.length === 0 &&
        !pod.setAside &&
        (!isTerminating(pod) || comesBack(pod, cluster.rules)),
    )
    .map((pod) => (isTerminating(pod) ? { ...pod, deletionDeadlineMs: undefined } : pod));
}

/** Whether a pod from `podsToMove` stands for the successor of one that is terminating on the node. */
export function isSuccessor({ uid }: Pod, { pods }: NodeView): boolean {
  return pods.some((pod) => pod.uid === uid && isTerminating(pod));
}

/**
 * Closes the node, moves the pods off it, and returns those that found no room. The node stays in the simulation,
 * tainted, because the scheduler counts it as a topology domain until it is gone.
 */
export function movePods(state: PlanState, nodeName: string, pods: readonly Pod[], place: Place): Pod[] {
  const { simulation } = state;
  state.ready.remove(nodeName);
  simulation.updateNode(asDraining(simulation.node(nodeName)));
  for (const pod of pods) simulation.unplace(pod, nodeName);
  // The scheduler never places a placeholder, so any Ready node of its group will do.
  const move: Place = (pod) => (isPlaceholder(pod) ? placeIn(state, pod, state.ready) : place(pod));
  // A refusal can cost a look at every node, so it stands for the equivalent pods that follow.
  let refused: Pod | undefined;
  const stranded = largestFirst(pods).filter((pod) => {
    const isEquivalent =
      refused?.priority === pod.priority &&
      refused.mayPreempt === pod.mayPreempt &&
      simulation.equivalenceIdOf(refused) === simulation.equivalenceIdOf(pod);
    if (!isEquivalent) refused = move(pod) === undefined ? pod : undefined;
    return refused !== undefined;
  });
  // Spread or affinity may have been waiting for a pod that moved later.
  const hasMovedAny = stranded.length < pods.length;
  return stranded.filter((pod) => !hasMovedAny || !dependsOnOthers(pod) || move(pod) === undefined);
}

function fitsSpareNode({ simulation, spare }: PlanState, pod: Pod): boolean {
  return spare.size > 0 && simulation.findNode(pod, spare) !== undefined;
}

/** Whether the scheduler would put the pod on a spare node, which would then be bought again, and so on for ever. */
function prefersSpareNode(state: PlanState, pod: Pod): boolean {
  if (!fitsSpareNode(state, pod)) return false;
  return state.cluster.settings.maxBulkSoftTaintCount === 0 || tolerates(pod.needs.tolerations, SOFT_TAINT);
}

/** Of the nodes that may hold placeholders, those that the scheduler would like best for any of the pods. */
function emptiestHeadroomNodes(
  { cluster, simulation, placeholderNodes, ready }: PlanState,
  pods: readonly Pod[],
): string[] {
  const names: string[] = [];
  for (const name of placeholderNodes.size > 0 ? cluster.emptiestFirst : []) {
    if (!placeholderNodes.has(name) || !ready.has(name)) continue;
    const isWanted = pods.some((pod) => !isPlaceholder(pod) && simulation.suits(pod, simulation.node(name)));
    if (isWanted && names.push(name) === EMPTIEST_NODES_SCORED) break;
  }
  return names;
}

/**
 * With no new node to draw them, moved pods take headroom wherever they can: the scheduler sees it as free, and likes
 * the emptiest node. So the placeholders are taken off, and must find room again after the pods.
 */
function moveToReadyNodes(state: PlanState, nodeName: string, pods: readonly Pod[]): Pod[] {
  const { simulation, cluster } = state;
  // Expendable pods need no room, but they take what there is.
  const expendable = simulation
    .podsOn(nodeName)
    .filter((pod) => needsEviction(pod) && isExpendable(pod, cluster.settings));
  const movesRealPods = expendable.length > 0 || !pods.every(isPlaceholder);
  const headroomNodes = movesRealPods ? emptiestHeadroomNodes(state, [...pods, ...expendable]) : [];
  const displaced = headroomNodes.flatMap((name) => {
    const placeholders = simulation.podsOn(name).filter(isPlaceholder);
    for (const pod of placeholders) simulation.unplace(pod, name);
    return placeholders.map((pod) => ({ pod, name }));
  });
  const placeClearOfSpares: Place = (pod) => {
    if (!fitsSpareNode(state, pod)) return placeOnReady(state, pod);
    // The scheduler takes a spare node rather than preempt.
    return prefersSpareNode(state, pod) ? undefined : placeIn(state, pod, state.ready);
  };
  const stranded = movePods(
    state,
    nodeName,
    pods,
    (pod) => placeOnEmptiest(state, pod, headroomNodes) ?? placeClearOfSpares(pod),
  );
  if (headroomNodes.length > 0)
    movePods(state, nodeName, expendable, (pod) => placeOnEmptiest(state, pod, headroomNodes));
  const lost = displaced.filter(
    ({ pod, name }) => (placeOnEmptiest(state, pod, [name]) ?? placeIn(state, pod, state.ready)) === undefined,
  );
  return [...stranded, ...lost.map(({ pod }) => pod)];
}

/** Launches nodes for the pods, and returns the pods that those cannot take. */
function launchReplacement(
  state: PlanState,
  pods: readonly Pod[],
  { groups, packer = pack, leastNodes = 0 }: Replacement,
): Pod[] {
  const suitable = new SuitableGroups(state, groups);
  // Headroom can wait for a node that is on its way, as it would for one launched here.
  const unserved = pods.filter((pod) => !isPlaceholder(pod) || placeIn(state, pod, state.upcoming) === undefined);
  let rest: readonly PodEquivalenceGroup[] = groupEquivalentPods(state, unserved);
  const nodes: NewNode[] = [];
  while (rest.length > 0) {
    const packing = packer(
      state,
      rest.map((each) => suitable.assignTo(each)),
      groups,
    );
    if (packing.nodes.length === 0) break;
    nodes.push(...packing.nodes);
    rest = packing.rest;
  }
  state.launch(nodes, 'Replacement');
  const [group] = groups;
  for (let count = nodes.length; group && count < leastNodes; count++) {
    launchEmptyNode(state, group, 'Replacement');
  }
  return rest.flatMap((podGroup) => podGroup.pods);
}

/** Leaves out the pods that a drain which waits for its room will not evict, or whose successor has its own. */
function needingRoom({ cluster }: PlanState, { view }: Candidate, { cause, record }: Command, pods: Pod[]): Pod[] {
  const { settings, rules, nowMs } = cluster;
  const terms = termsOf(view, cause, nowMs);
  // A dead node's pods come back only once it is gone, and its group may then replace it unasked.
  if (terms.isDead) return [];
  // A confined drain evicts only pods that nothing recreates, and is cancelled for any other.
  if (record?.consent?.onlyPodUids) return [];
  const isTimeUp = cause === 'spot-interruption' || (record && urgencyOf(view.pods, record, nowMs) === 'due');
  const waitsForBatch = mustGo(cause) && !isTimeUp;
  const hasSuccessor = (pod: Pod): boolean => {
    const workload = view.condition === 'draining' && !isSuccessor(pod, view) ? rules.workloadOf(pod) : undefined;
    const successor = workload && successorOf(pod, workload, nowMs, settings.maxNodeProvisionTimeMs);
    // One that is queued or gated takes no room of its own.
    return successor !== undefined && (successor.nodeName !== undefined || !exemption(successor, cluster));
  };
  return pods.filter((pod) => !(waitsForBatch && isLeftToFinish(pod, settings, terms)) && !hasSuccessor(pod));
}

/**
 * The successors of expendable pods need no room, but they take what there is, and the scheduler preempts no pod for its
 * devices. So those that use devices move first. Returns the ones that found no room.
 */
function moveExpendableClaims(state: PlanState, nodeName: string): Pod[] {
  const pods = state.simulation
    .podsOn(nodeName)
    .filter((pod) => isExpendableWithDevices(pod, state.cluster) && needsEviction(pod));
  return pods.length > 0 ? movePods(state, nodeName, pods, (pod) => placeAnywhere(state, pod)) : [];
}

/** Plays a command on the plan's state: its nodes close, their pods move, and its replacement is launched. */
export function simulate(state: PlanState, command: Command): Outcome {
  const { cause, candidates, replacement, unneededSinceMs } = command;
  const awaitedGroups = new Set<GroupView>();
  const place: Place = (pod) => {
    const own = command.record && isSwap(cause) ? placeOnReplacement(state, pod) : undefined;
    const name = own ?? (replacement?.skipsExistingRoom ? undefined : placeAnywhere(state, pod));
    const group = name === undefined ? undefined : state.groupOfNewNode.get(name);
    if (group) awaitedGroups.add(group);
    return name;
  };
  const isPlainRemoval = unneededSinceMs !== undefined;
  const drawsOnSpare =
    replacement !== undefined &&
    CAUSES[cause].isOptimizing &&
    candidates.some(({ view }) => view.pods.some((pod) => needsEviction(pod) && prefersSpareNode(state, pod)));

  const repeatsFailure =
    isPlainRemoval && candidates.some((each) => each.movedPodsInVain) && !fitsInSchedulerOrder(state, candidates, []);

  for (const { name } of candidates) state.ready.remove(name);
  const rivals = candidates.flatMap(({ name }) => moveExpendableClaims(state, name));
  let unplaced = candidates.flatMap((candidate) => {
    const pods = podsToMove(state, candidate.name);
    if (!isPlainRemoval) return movePods(state, candidate.name, needingRoom(state, candidate, command, pods), place);
    // A pod that may not be evicted is named once, for that, and one that is left to finish needs no room.
    const blocked = new Set(candidate.blockers.map(({ pod }) => pod));
    // A pod that is stuck terminating on an unready node comes back only once that node is removed.
    const { view } = candidate;
    const needsRoom = (pod: Pod): boolean =>
      (blocked.size === 0 || !blocked.has(podKey(pod))) && (view.isReady || !isSuccessor(pod, view));
    return moveToReadyNodes(state, candidate.name, pods.filter(needsRoom));
  });
  const launchedBefore = state.launches.size;
  if (replacement) {
    const contested = unplaced.some((pod) => state.cluster.claimCatalog.wantsDevices(pod)) ? rivals : [];
    unplaced = launchReplacement(state, [...unplaced, ...contested], replacement).filter(
      (pod) => !rivals.includes(pod),
    );
  }
  const newNodes = replacement ? [...state.launches.values()].slice(launchedBefore) : [];
  const stranded = unplaced.filter((pod) => !isPlaceholder(pod) && !fitsSpareNode(state, pod));
  const losesHeadroom = drawsOnSpare || stranded.length < unplaced.length;
  return { stranded, losesHeadroom, repeatsFailure, awaitedGroups, newNodes };
}

/**
 * Whether the pods also fit in the scheduler's worst order: each on the emptiest node, the small ones first. A swap
 * that needs a perfect packing strands its largest pod, after every other has been evicted.
 */
export function fitsInSchedulerOrder(
  state: PlanState,
  candidates: readonly Candidate[],
  newNodes: readonly NewNode[],
): boolean {
  return state.whatIf(() => {
    for (const { name } of candidates) state.ready.remove(name);
    const templates = newNodes.flatMap(({ group, zone }) => group.template.zones.filter((each) => each.zone === zone));
    const emptiest = state.cluster.emptiestFirst
      .filter((name) => state.ready.has(name))
      .slice(0, EMPTIEST_NODES_SCORED);
    const names = [...templates.map((template) => state.addSimulatedNode(template)), ...emptiest];
    const place: Place = (pod) => placeOnEmptiest(state, pod, names) ?? placeAnywhere(state, pod);
    const nodeOf = new Map(candidates.flatMap(({ name }) => podsToMove(state, name).map((pod) => [pod, name])));
    // A pod that depends on others is tried again once they have moved.
    const isSafe = (pod: Pod): boolean =>
      movePods(state, nodeOf.get(pod) ?? '', [pod], place).length === 0 || dependsOnOthers(pod) || isPlaceholder(pod);
    return largestFirst([...nodeOf.keys()])
      .reverse()
      .every(isSafe);
  });
}
