import type { Settings } from '../../lambda/config/settings.js';
import { isRefusal, reviewRequest, type Acceptance } from '../../lambda/drain/request-review.js';
import { DRAIN_BLOCKED, NO_PLACE_TO_MOVE, NO_ROOM, TAKES_OTHER_PODS } from '../../lambda/model/finding.js';
import { isDead, isKubeletReady, type Node } from '../../lambda/model/node.js';
import type { Blocker, Plan } from '../../lambda/model/plan.js';
import type { Consent, DeletionRecord } from '../../lambda/model/record.js';
import { makePlan } from '../../lambda/planning/planner.js';
import type { Situation } from '../situation.js';
import type { RefusedDrain } from './result.js';

export interface Review {
  readonly accepted: Acceptance[];
  /** Removals that began earlier. Asking again changes nothing, so a command can be run twice. */
  readonly underWay: DeletionRecord[];
  readonly refused: RefusedDrain[];
}

const ROOM_REASONS = [NO_PLACE_TO_MOVE, NO_ROOM, TAKES_OTHER_PODS.reason];

/** The flag that lifts a blocker, by its reason. */
const FLAGS: Readonly<Record<string, string>> = {
  NotReplicated: '--force',
  ControllerNotFound: '--force',
  LocalStorageRequested: '--delete-emptydir-data',
};

function withFlag(blocker: Blocker): Blocker {
  const flag = FLAGS[blocker.reason];
  return flag === undefined ? blocker : { ...blocker, remedy: `Add ${flag} to evict it all the same.` };
}

/** The planner looks for a node's room only when its turn has come, so this gives it the first turn. */
function planAlone({ snapshot, memory, settings, nowMs }: Situation, record: DeletionRecord): Plan {
  const others = snapshot.records.filter((each) => each.phase !== 'queued' && each.instanceId !== record.instanceId);
  const unlimited: Settings = {
    ...settings,
    disruptionBudget: { amount: Infinity, unit: 'nodes' },
    maxDrainParallelism: Infinity,
    maxScaleDownParallelism: Infinity,
    noDisruptionWindows: [],
  };
  return makePlan({ ...snapshot, records: [...others, record], pause: undefined }, memory, unlimited, nowMs).plan;
}

function refusalByPlan(situation: Situation, { request, record }: Acceptance): RefusedDrain | undefined {
  const node = request.node.name;
  const plan = planAlone(situation, record);
  if (!plan.notices.some((notice) => notice.reason === DRAIN_BLOCKED && notice.node === node)) return undefined;
  const { blockers = [], holds = [] } = plan.nodes.find(({ name }) => name === node) ?? {};
  // A node that is leaving keeps its place below the group's maximum only until it has gone.
  const mayGainRoom = plan.nodes.some((each) => each.group === record.group && each.name !== node && each.drain);
  const lacksOnlyRoom = [...blockers, ...holds].every(({ reason }) => ROOM_REASONS.includes(reason));
  if (mayGainRoom && lacksOnlyRoom) return undefined;
  return { node, message: `${node} cannot be drained.`, blockers: blockers.map(withFlag), holds };
}

function withUnreadyHint(refusal: RefusedDrain, node: Node, nowMs: number): RefusedDrain {
  if (isKubeletReady(node) || isDead(node, nowMs)) return refusal;
  return {
    ...refusal,
    message: `${refusal.message} It is not Ready, but may yet recover: ask again in a few minutes.`,
  };
}

/** Judges each node on its own, and writes nothing. */
export function reviewDrains(
  situation: Situation,
  nodes: readonly Node[],
  consent: Consent,
  onProgress: (checkedCount: number) => void,
): Review {
  const { snapshot, settings, nowMs } = situation;
  const records = new Map(snapshot.records.map((record) => [record.instanceId, record]));
  const review: Review = { accepted: [], underWay: [], refused: [] };
  for (const [index, node] of nodes.entries()) {
    onProgress(index);
    const unreadable = snapshot.unreadableRecords?.[node.instanceId ?? ''];
    if (unreadable) {
      const message = `${unreadable.message} ${unreadable.remedy}`;
      review.refused.push({ node: node.name, message, blockers: [], holds: [] });
      continue;
    }
    const earlier = records.get(node.instanceId ?? '');
    if (earlier && earlier.phase !== 'queued' && earlier.cancellation === undefined) {
      review.underWay.push(earlier);
      continue;
    }
    const answer = reviewRequest(snapshot, node, consent, settings, nowMs);
    if (isRefusal(answer)) {
      const { message, blockers } = answer;
      review.refused.push({ node: node.name, message, blockers: blockers.map(withFlag), holds: [] });
      continue;
    }
    const refusal = refusalByPlan(situation, answer);
    if (refusal) review.refused.push(withUnreadyHint(refusal, node, nowMs));
    else review.accepted.push(answer);
  }
  return review;
}
