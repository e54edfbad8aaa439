import { formatDuration } from '../../model/duration.js';
import type { Finding } from '../../model/finding.js';
import type { NodeRemoval } from '../../model/plan.js';
import { needsEviction, type Pod } from '../../model/pod.js';
import { removalIdOf, type DrainCause } from '../../model/record.js';
import { removalOf } from '../running-drains.js';
import type { Admission } from '../scale-down/admission.js';
import { blockersOf } from '../scale-down/blockers.js';
import { isUnclaimed, timerStartMs } from '../scale-down/candidates.js';
import type { Floors } from '../scale-down/floors.js';
import { standingHolds } from '../scale-down/holds.js';
import type { RuleContext } from '../scale-down/rules/rule.js';
import { availableGroups } from '../scale-up/availability.js';
import type { Buyer } from '../scale-up/buyer.js';
import { fitsSpareNode, heedsSoftTaint } from '../headroom.js';
import { groupOf, type Survey } from '../survey/survey.js';
import { isMember, type Growable, type Member } from '../survey/views.js';
import { mayLookAhead } from './familiarity.js';
import { jobsWorthFinishing } from './jobs.js';
import { bestOf, packEvenly, swapForPrice, swapForPriority, type Swap } from './savings.js';
import { playSwap } from './trial.js';
import { dollarsPerWork, NODES_TRIED, setsToSwap } from './worth.js';

export interface ReplacementContext {
  readonly buyer: Buyer;
  readonly rules: RuleContext;
  readonly floors: Floors;
  readonly admission: Admission;
  readonly holdsByGroup: ReadonlyMap<string, readonly Finding[]>;
}

function isReplaceable(
  { buyer: { board }, rules, admission, holdsByGroup }: ReplacementContext,
  member: Member,
): boolean {
  const { survey } = board;
  if (!member.isReady || !isUnclaimed(board, member) || holdsByGroup.get(member.groupName)?.length) return false;
  const { blockers, holds } = admission.objectionsTo(member, true);
  const objections = [...blockers, ...holds, ...standingHolds(member, groupOf(survey, member), survey)];
  return objections.length === 0 && blockersOf(member.pods, rules).length === 0;
}

function renewalReason({ settings, nowMs }: Survey, { node, instance }: Member): [DrainCause, string] | undefined {
  if (settings.replaceDriftedNodes && instance.isOutdated)
    return ['drift', "The group's launch settings have moved on."];
  const { maxNodeAgeMs } = settings;
  if (maxNodeAgeMs === undefined || nowMs - node.createdAtMs < maxNodeAgeMs) return undefined;
  return ['max-age', `The node is older than ${formatDuration(maxNodeAgeMs)}.`];
}

/** Swaps the oldest node that is due for a new one of its own group. */
function renew(context: ReplacementContext, members: readonly Member[], available: readonly Growable[]): NodeRemoval[] {
  const { buyer } = context;
  const { board, ledger } = buyer;
  const due = members.filter((member) => renewalReason(board.survey, member));
  for (const member of due.sort((a, b) => a.node.createdAtMs - b.node.createdAtMs)) {
    const group = available.find(({ name }) => name === member.groupName);
    const reason = renewalReason(board.survey, member);
    if (!group || !reason || ledger.limitOn(group) || !isReplaceable(context, member)) continue;
    if (!board.tryOut(() => playSwap(board, ledger.fork(), [member], [group], packEvenly))) continue;
    const nodes = playSwap(board, ledger, [member], [group], packEvenly) ?? [];
    buyer.keep(nodes, 'Replacement');
    const needsNode = context.floors.holdOn([member]) ?? context.admission.objectionsTo(member).holds[0];
    if (nodes.length === 0 && needsNode) buyer.buyEmpty(group, 'Replacement');
    return [removalOf(member, reason[0], removalIdOf(member.instance.id, board.survey.nowMs), reason[1])];
  }
  return [];
}

/** Long enough in its state that a swap is not a reaction to a passing dip. */
function isSettled(survey: Survey, member: Member): boolean {
  const sinceMs = member.isUnderUsed ? timerStartMs(survey, 'underUsedSinceMs', member) : member.node.createdAtMs;
  return survey.nowMs - sinceMs >= groupOf(survey, member).options.scaleDownUnneededTimeMs;
}

function findSwap(
  context: ReplacementContext,
  members: readonly Member[],
  available: readonly Growable[],
): Swap | undefined {
  const { buyer, floors, admission } = context;
  const { survey } = buyer.board;
  const ranked = members
    .filter((member) => isSettled(survey, member))
    .map((member) => ({ member, rate: dollarsPerWork(member) }))
    .sort((a, b) => b.rate - a.rate)
    .map(({ member }) => member);
  const takesSpareNode = (pod: Pod): boolean =>
    needsEviction(pod) && !heedsSoftTaint(buyer.board, pod) && fitsSpareNode(buyer.board, pod);
  // The dearest few for their work, and a few more in turn.
  const turn = (Math.floor(survey.nowMs / survey.settings.scanIntervalMs) * NODES_TRIED) % Math.max(1, ranked.length);
  const tried = [...new Set([...ranked.slice(0, NODES_TRIED), ...ranked.slice(turn, turn + NODES_TRIED)])].filter(
    (member) =>
      isReplaceable(context, member) &&
      !member.pods.some(takesSpareNode) &&
      !floors.holdOn([member]) &&
      admission.objectionsTo(member).holds.length === 0,
  );
  const forPrice = tried.filter((member) => jobsWorthFinishing(survey, member).length === 0);
  const mergesBusy = mayLookAhead(survey) && buyer.board.headroomPools.size === 0;
  const sets = setsToSwap(forPrice, { mergesBusy }).filter((set) => !floors.holdOn(set) && !floors.wouldUnbalance(set));
  return (
    bestOf(tried.map((member) => swapForPriority(buyer, member, available))) ??
    bestOf(sets.map((set) => swapForPrice(buyer, set, available)))
  );
}

/** Launches at most one replacement, and only while no other is waiting and nothing else is being bought. */
export function planReplacements(context: ReplacementContext): NodeRemoval[] {
  const { buyer } = context;
  const { board } = buyer;
  const { survey } = board;
  const { settings } = survey;
  const isWanted =
    settings.consolidation === 'replace' || settings.replaceDriftedNodes || settings.maxNodeAgeMs !== undefined;
  if (!isWanted || buyer.nodes.size > 0 || survey.snapshot.records.some(({ phase }) => phase === 'waiting')) return [];

  const members = survey.nodes.filter(isMember).filter(({ node }) => board.ready.has(node.name));
  const available = availableGroups(survey);
  const renewed = renew(context, members, available);
  if (renewed.length > 0 || settings.consolidation !== 'replace') return renewed;

  const swap = findSwap(context, members, available);
  if (!swap) return [];
  buyer.keep(swap.play(buyer.ledger) ?? [], 'Replacement');
  return swap.members.map((member) =>
    removalOf(member, swap.cause, removalIdOf(member.instance.id, survey.nowMs), swap.message),
  );
}
