import { counted, NOTHING_TO_DO, type Finding } from '../../model/finding.js';
import type { CancelledDrain, NodeRemoval, NodeState, NodeVerdict } from '../../model/plan.js';
import { isWorkload, podKey } from '../../model/pod.js';
import { removalIdOf } from '../../model/record.js';
import { isoTime } from '../../model/time.js';
import { SCALE_DOWN_DISABLED_ANNOTATION } from '../../model/well-known.js';
import { HEADROOM, isOptedOut, type Assessment } from '../disruption/candidates.js';
import { causeOf, drainEndsAtMs, isManaged, type NodeView } from '../state/nodes.js';
import type { PlanState } from '../state/plan-state.js';

/** What the plan decided about nodes, by node name. */
export interface NodeDecisions {
  readonly assessments: ReadonlyMap<string, Assessment>;
  readonly removals: ReadonlyMap<string, NodeRemoval>;
  readonly cancellations: ReadonlyMap<string, CancelledDrain>;
}

type Verdict = Pick<NodeVerdict, 'state' | 'message' | 'remedy'> & Partial<NodeVerdict>;

function verdict(state: NodeState, message: string, remedy = NOTHING_TO_DO): Verdict {
  return { state, message, remedy };
}

function drainVerdict(view: NodeView): Verdict {
  const { record, pods, condition } = view;
  const endsAtMs = drainEndsAtMs(view);
  const endsAt = endsAtMs === undefined ? undefined : isoTime(endsAtMs);
  const live = record && record.cancellation === undefined ? record : undefined;
  const phase = live?.phase ?? (condition === 'leaving' ? 'terminating' : 'draining');
  const left = `${counted(pods.filter(isWorkload).length, 'pod')} left${endsAt === undefined ? '' : `, due to end by ${endsAt}`}.`;
  const base =
    phase === 'waiting'
      ? verdict('draining', 'It will be drained once its replacement is Ready.', 'Wait, or run `ebbtide cancel`.')
      : condition === 'leaving'
        ? verdict('draining', 'It is being removed.')
        : verdict('draining', `It is being drained: ${live?.waitingFor ?? left}`, 'Wait, or run `ebbtide cancel`.');
  return { ...base, removalId: live?.removalId, drain: { cause: causeOf(view), phase, endsAt } };
}

function stateOf({ managed, blockers, holds, isSpare }: Assessment): NodeState {
  if (!managed.isReady) return 'unready';
  if (blockers.length > 0) return 'under-utilized-undrainable';
  if (isSpare) return 'spare';
  if (holds.some(({ reason }) => reason === 'TakesOtherPods')) return 'awaiting-pod';
  return managed.pods.some(isWorkload) ? 'under-utilized-drainable' : 'idle';
}

function assessedVerdict(assessment: Assessment, removal: NodeRemoval | undefined): Verdict {
  const { managed, blockers, holds, unneededSinceMs } = assessment;
  const [blocker] = blockers;
  const first: Finding | undefined = blocker
    ? { ...blocker, message: `${blocker.pod} keeps it. ${blocker.message}` }
    : holds[0];
  const summary = removal ? { message: `It is being removed. ${removal.message}`, remedy: undefined } : first;
  return {
    state: stateOf(assessment),
    message: summary?.message ?? '',
    remedy: summary?.remedy ?? NOTHING_TO_DO,
    blockers,
    holds,
    removalId: unneededSinceMs === undefined ? removal?.removalId : removalIdOf(managed.instance.id, unneededSinceMs),
    unneededSince: unneededSinceMs === undefined ? undefined : isoTime(unneededSinceMs),
  };
}

function rule(state: PlanState, view: NodeView, decisions: NodeDecisions): Verdict {
  const { name } = view.node;
  const { condition, record } = view;
  const cancellation = decisions.cancellations.get(name);
  const assessment = decisions.assessments.get(name);
  const removal = decisions.removals.get(name);
  const awaited = state.expectedPods.get(name);
  if (cancellation)
    return verdict(awaited ? 'awaiting-pod' : 'draining', `Its drain is cancelled. ${cancellation.message}`);
  if (condition === 'draining' || condition === 'leaving' || record?.phase === 'waiting') return drainVerdict(view);
  if (condition === 'parked')
    return verdict('ignored', 'Its instance is not in service: it is in a warm pool, on standby or gone.');
  if (!isManaged(view))
    return verdict('ignored', 'It is in no group that Ebbtide manages.', 'Tag its group for discovery.');
  if (condition === 'starting') return verdict('starting', 'It is not ready yet, and counts as capacity on its way.');
  if (assessment) return assessedVerdict(assessment, removal);
  if (isOptedOut(view))
    return verdict('ignored', `It is annotated ${SCALE_DOWN_DISABLED_ANNOTATION}.`, 'Remove the annotation.');
  if (condition === 'unready') return verdict('unready', 'It is not ready, and still holds pods.', 'Repair the node.');
  if (state.spare.has(name)) return { ...verdict('spare', HEADROOM.message, HEADROOM.remedy), holds: [HEADROOM] };
  if (awaited && view.isUnderUsed) return verdict('awaiting-pod', `${podKey(awaited)} is expected on it.`);
  if (removal) return { ...verdict('busy', `It is being replaced. ${removal.message}`), removalId: removal.removalId };
  return verdict('busy', 'Its utilization is above the threshold.');
}

export function nodeVerdicts(state: PlanState, decisions: NodeDecisions): NodeVerdict[] {
  return state.cluster.nodes.map((view) => ({
    name: view.node.name,
    group: view.groupName,
    instanceId: view.node.instanceId,
    utilization: Math.round(view.utilization * 1000) / 1000,
    dollarsPerHour: view.dollarsPerHour,
    blockers: [],
    holds: [],
    ...rule(state, view, decisions),
  }));
}
