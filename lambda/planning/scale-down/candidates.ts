import { groupBy } from '../../model/collections.js';
import { finding, NOTHING_TO_DO, type Finding } from '../../model/finding.js';
import type { Blocker } from '../../model/plan.js';
import { isWorkload, podKey, type Pod } from '../../model/pod.js';
import { MINUTE_MS } from '../../model/time.js';
import { SCALE_DOWN_DISABLED_ANNOTATION } from '../../model/well-known.js';
import type { Board } from '../board.js';
import { jobsWorthFinishing } from '../replacement/jobs.js';
import { findSuccessors } from '../replacement/successors.js';
import { NODES_TRIED, wastedDollarsPerHour } from '../replacement/worth.js';
import { fitsSpareNode, relocateBesideHeadroom } from '../headroom.js';
import { groupOf, type Survey } from '../survey/survey.js';
import { isMember, type Member, type NodeView } from '../survey/views.js';
import { ZONE_BALANCE } from './admission.js';
import { blockersOf } from './blockers.js';
import type { Floors } from './floors.js';
import { standingHolds } from './holds.js';
import { WAITS_FOR_COMPLETION } from './rules/annotation.js';
import type { RuleContext } from './rules/rule.js';

/** What stands between an under-used node and its removal. */
export interface Assessment {
  readonly member: Member;
  readonly blockers: Blocker[];
  readonly holds: Finding[];
  /** Kept by a minimum or by headroom. */
  readonly isSpare: boolean;
  /** Set when the node is unneeded. */
  readonly unneededSinceMs: number | undefined;
}

export const NO_PLACE_TO_MOVE = 'NoPlaceToMovePods';
export const HEADROOM = finding('Headroom', 'Without it the group would be short of headroom.', 'Lower the headroom.');

/** Longer than a crashed iteration holds the lock. */
const LONGEST_TRUSTED_GAP_MS = 5 * MINUTE_MS;

export function isOptedOut({ node }: NodeView): boolean {
  return node.annotations[SCALE_DOWN_DISABLED_ANNOTATION] === 'true';
}

/** After a gap with no iterations nobody knows what the node did meanwhile, so its timer starts again. */
export function timerStartMs(survey: Survey, timer: 'unneededSinceMs' | 'underUsedSinceMs', member: Member): number {
  const { snapshot, settings, nowMs } = survey;
  const gapMs = nowMs - (snapshot.lastPlannedAtMs ?? nowMs);
  const sinceMs = survey.memory[timer][member.instance.id] ?? nowMs;
  const isInterrupted =
    gapMs > LONGEST_TRUSTED_GAP_MS + settings.scanIntervalMs || sinceMs < (member.record?.closedAtMs ?? 0);
  return isInterrupted ? nowMs : sinceMs;
}

/** A managed node that is in service, and that nothing in this plan has spoken for. */
export function isUnclaimed(board: Board, member: Member): boolean {
  const { condition, node, record } = member;
  const isOpen = condition === 'unready' || (condition === 'ready' && board.ready.has(node.name));
  return isOpen && record?.phase !== 'waiting' && !isOptedOut(member) && !board.awaited.has(node.name);
}

/** Shows why on the emptiest node of some group: one that the pod is meant for, if there is one. */
function homelessBlocker({ simulation }: Board, pod: Pod, emptiest: readonly string[]): Blocker {
  const example = emptiest.find((name) => simulation.suits(pod, simulation.node(name))) ?? emptiest[0];
  const rejection = example === undefined ? undefined : simulation.check(pod, example);
  const detail = rejection && example !== undefined ? ` On ${example}, for one, ${rejection.message}.` : '';
  const remedy = 'Make room elsewhere, or relax what the pod asks for.';
  return { pod: podKey(pod), ...finding(NO_PLACE_TO_MOVE, `It fits on no other node.${detail}`, remedy) };
}

function assess(
  board: Board,
  member: Member,
  rules: RuleContext,
  floors: Floors,
  namesByGroup: readonly (readonly string[])[],
): Assessment {
  const { survey, simulation } = board;
  const blockers = [...blockersOf(member.pods, rules), ...jobsWorthFinishing(survey, member)];
  const blocked = new Set(blockers.map(({ pod }) => pod));
  const toMove = board.podsToRehome(member.node.name).filter((pod) => blocked.size === 0 || !blocked.has(podKey(pod)));

  const checkpoint = simulation.checkpoint();
  const homeless = relocateBesideHeadroom(board, member.node.name, toMove);
  const stranded = homeless.filter((pod) => !board.headroomPools.has(pod) && !fitsSpareNode(board, pod));
  const emptiest =
    stranded.length > 0 ? namesByGroup.flatMap((names) => names.find((name) => board.ready.has(name)) ?? []) : [];
  const own = stranded.filter((pod) => pod.nodeName === member.node.name);
  blockers.push(...own.map((pod) => homelessBlocker(board, pod, emptiest)));

  const keeper = floors.holdOn([member]) ?? (stranded.length < homeless.length ? HEADROOM : undefined);
  const holds = [...(keeper ? [keeper] : []), ...standingHolds(member, groupOf(survey, member), survey)];
  if (!keeper && floors.wouldUnbalance([member])) holds.push(ZONE_BALANCE);
  if (own.length < stranded.length) {
    holds.push(finding('TakesOtherPods', 'Pods from other nodes that are being removed need its room.', NOTHING_TO_DO));
  }
  const isUnneeded = holds.length === 0 && blockers.every(({ reason }) => reason === WAITS_FOR_COMPLETION);
  if (isUnneeded) floors.remove(member);
  else simulation.rollback(checkpoint);
  const unneededSinceMs = isUnneeded ? timerStartMs(survey, 'unneededSinceMs', member) : undefined;
  return { member, blockers, holds, isSpare: keeper !== undefined, unneededSinceMs };
}

/** Empty nodes, then the others. In each tier the unready and the longest unneeded lead, which keeps the choice steady. */
function candidateTiers(board: Board, rules: RuleContext, floors: Floors): Member[][] {
  const { survey } = board;
  const candidates = survey.nodes
    .filter(isMember)
    .filter((member) => member.isUnderUsed && isUnclaimed(board, member))
    .map((member) => ({ member, sinceMs: timerStartMs(survey, 'unneededSinceMs', member) }))
    .sort(
      (a, b) =>
        Number(a.member.isReady) - Number(b.member.isReady) ||
        a.sinceMs - b.sinceMs ||
        wastedDollarsPerHour(b.member) - wastedDollarsPerHour(a.member),
    )
    .map(({ member }) => member);
  const empty = candidates.filter(({ pods }) => !pods.some(isWorkload));
  const occupied = candidates.filter(({ pods }) => pods.some(isWorkload));
  if (survey.settings.consolidation !== 'replace' || empty.length === 0) return [empty, occupied];

  const drainable = occupied.filter(
    (member) =>
      !floors.holdOn([member]) &&
      blockersOf(member.pods, rules).length + jobsWorthFinishing(survey, member).length === 0,
  );
  // Not by timer: the choice decides whose timers run, and two nodes would restart each other's for ever.
  drainable.sort(
    (a, b) => wastedDollarsPerHour(b) - wastedDollarsPerHour(a) || a.instance.id.localeCompare(b.instance.id),
  );
  const successors = findSuccessors(board, empty, drainable.slice(0, NODES_TRIED));
  const isSuccessor = (member: Member): boolean => successors.includes(member);
  return [empty.filter((member) => !isSuccessor(member)), occupied, empty.filter(isSuccessor)];
}

/** Plays the removal of each under-used node on top of the earlier ones, so that all the unneeded can go together. */
export function assessCandidates(board: Board, rules: RuleContext, floors: Floors): Assessment[] {
  const emptiestFirst = board.survey.nodes.toSorted((a, b) => a.utilization - b.utilization);
  const namesByGroup = [...groupBy(emptiestFirst, ({ groupName }) => groupName).values()].map((views) =>
    views.map(({ node }) => node.name),
  );
  const assessments: Assessment[] = [];
  let deferred: Member[] = [];
  for (const tier of candidateTiers(board, rules, floors)) {
    deferred = [...deferred, ...tier];
    // A removal in a full zone can free the next in another, so nodes that zone balance holds get further turns.
    for (let countBefore = Infinity; deferred.length < countBefore;) {
      countBefore = deferred.length;
      deferred = deferred.filter((member) => {
        if (floors.wouldUnbalance([member])) return true;
        assessments.push(assess(board, member, rules, floors, namesByGroup));
        return false;
      });
    }
  }
  return [...assessments, ...deferred.map((member) => assess(board, member, rules, floors, namesByGroup))];
}
