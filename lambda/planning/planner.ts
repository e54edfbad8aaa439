import type { Settings } from '../config/settings.js';
import type { ClusterMemory, Memory } from '../model/memory.js';
import type { Plan, PodVerdict } from '../model/plan.js';
import { podKey } from '../model/pod.js';
import type { Snapshot } from '../model/snapshot.js';
import { isoTime } from '../model/time.js';
import { fitsNodes } from '../scheduling/explain.js';
import { Board } from './board.js';
import { decide, type Decisions } from './decisions.js';
import { planUnregisteredRemovals, planWithdrawals } from './failed-capacity.js';
import { groupVerdict } from './group-verdicts.js';
import { noteHeadroomLosses } from './headroom-losses.js';
import { nodeVerdicts } from './node-verdicts.js';
import { noticesOf } from './notices.js';
import { timerStartMs } from './scale-down/candidates.js';
import { planSoftTaints } from './scale-down/soft-taints.js';
import { verdictOf } from './scale-up/pod-verdicts.js';
import { scaleUpsOf } from './scale-up/scale-ups.js';
import { rememberCluster, standDownOf, WRONG_CLUSTER } from './stand-down.js';
import { indexInput } from './survey/input.js';
import { takeSurvey, type Survey } from './survey/survey.js';

function podVerdicts(survey: Survey, { fates }: Decisions, shouldExplain: boolean): PodVerdict[] {
  const pods = survey.podsByNode.get(undefined) ?? [];
  const fitting = shouldExplain ? fitsNodes(survey.snapshot.cluster, pods) : undefined;
  return pods
    .map((pod) => {
      const fate = fates.get(pod);
      if (!fate) throw new Error(`The plan says nothing of the pod ${podKey(pod)}.`);
      return verdictOf(pod, fate, survey.nowMs, fitting?.get(pod.uid)?.toSorted());
    })
    .sort((a, b) => (a.pod < b.pod ? -1 : 1));
}

/** Only what was observed. What is then done is added by whoever does it, so a dry run records no action. */
function nextMemory(
  survey: Survey,
  identity: ClusterMemory,
  plan: Plan,
  { assessments, purchases }: Decisions,
): Memory {
  const timed = survey.settings.consolidation === 'replace' ? assessments : [];
  return {
    cluster: { identity },
    groups: noteHeadroomLosses(survey, plan.scaleUps),
    instances: survey.instanceMemory,
    unneededSinceMs: Object.fromEntries(
      assessments.flatMap(({ member, unneededSinceMs }) =>
        unneededSinceMs === undefined ? [] : [[member.instance.id, unneededSinceMs]],
      ),
    ),
    underUsedSinceMs: Object.fromEntries(
      timed.map(({ member }) => [member.instance.id, timerStartMs(survey, 'underUsedSinceMs', member)]),
    ),
    purchases,
    reported: survey.memory.reported,
  };
}

function byNode<Entry extends { readonly node: string }>(entries: readonly Entry[]): Map<string, Entry> {
  return new Map(entries.map((entry) => [entry.node, entry]));
}

/** Pure: the same arguments give the same plan. */
export function makePlan(
  snapshot: Snapshot,
  memory: Memory,
  settings: Settings,
  nowMs: number,
  options: { readonly explain?: boolean } = {},
): { plan: Plan; memory: Memory } {
  const survey = takeSurvey(indexInput(snapshot, memory, settings, nowMs));
  const identity = rememberCluster(survey);
  const standDown = standDownOf(survey, identity);
  const board = new Board(survey);
  const decisions = decide(board);
  const { assessments, drains, replacements, cancelledDrains } = decisions;

  const removals = byNode([...drains, ...replacements]);
  const unneeded = new Set(
    assessments.filter(({ unneededSinceMs }) => unneededSinceMs !== undefined).map(({ member }) => member.node.name),
  );
  const softTaints = planSoftTaints(survey, (name) => unneeded.has(name) || board.spare.has(name));
  const mayRemoveUnregistered = identity.uid !== undefined && snapshot.pause === undefined;
  const plan: Plan = {
    plannedAt: isoTime(nowMs),
    standDown,
    scaleUps: scaleUpsOf(decisions.buyer),
    drains,
    cancelledDrains,
    replacements,
    adoptions: decisions.adoptions,
    unregisteredRemovals: mayRemoveUnregistered ? planUnregisteredRemovals(survey) : [],
    withdrawals: planWithdrawals(survey),
    softTaints: { ...softTaints, add: softTaints.add.filter((name) => !removals.has(name)) },
    health: { isHealthy: survey.isHealthy, counts: survey.counts },
    groups: survey.groups.map(groupVerdict),
    nodes: nodeVerdicts(board, {
      assessments: new Map(assessments.map((assessment) => [assessment.member.node.name, assessment])),
      removals,
      cancellations: byNode(cancelledDrains),
    }),
    pods: podVerdicts(survey, decisions, options.explain ?? false),
    notices: noticesOf(survey, decisions.buyer.priorities),
  };
  // What another cluster shows must not be remembered as this one's.
  const isElsewhere = standDown?.reason === WRONG_CLUSTER;
  return {
    plan,
    memory: isElsewhere ? { ...memory, cluster: { identity } } : nextMemory(survey, identity, plan, decisions),
  };
}
