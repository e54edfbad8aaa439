import type { PodScaleUp } from '../model/memory.js';
import type { NodeRemoval } from '../model/plan.js';
import { assessCandidates, type Assessment } from './disruption/candidates.js';
import { groupHolds } from './disruption/holds.js';
import { startRemovals } from './disruption/removals.js';
import { planReplacements } from './disruption/replacements.js';
import { reserveRoom } from './disruption/running-drains.js';
import { reviewWaiting } from './disruption/waiting.js';
import { keepMinimumsAndHeadroom } from './provisioning/headroom.js';
import { placePendingPods, type PodDecisions } from './provisioning/pending-pods.js';
import { provision } from './provisioning/provisioner.js';
import type { PlanState } from './state/plan-state.js';
import { addUpcomingNodes } from './state/upcoming.js';

export interface Decisions {
  readonly verdicts: PodDecisions;
  readonly purchases: Record<string, PodScaleUp>;
  readonly assessments: readonly Assessment[];
  readonly drains: readonly NodeRemoval[];
  readonly replacements: readonly NodeRemoval[];
}

/** The order is the policy: each step takes the room that it needs, and the later ones work with what is left. */
export function decide(state: PlanState): Decisions {
  const { cluster } = state;
  const verdicts: PodDecisions = new Map();
  addUpcomingNodes(state);
  const pending = placePendingPods(state, verdicts);
  const displaced = reserveRoom(state);
  const waiting = reviewWaiting(state);
  const purchases = provision(state, verdicts, [...pending, ...displaced, ...waiting.unschedulable]);
  keepMinimumsAndHeadroom(state);

  const growing = new Set([...state.launches.values()].map(({ group }) => group.name));
  const holdsByGroup = new Map(cluster.groups.map((group) => [group.name, groupHolds(group, cluster, growing)]));
  const assessments = assessCandidates(state, cluster.rules, state.minimums);
  const removals = startRemovals(state, assessments, holdsByGroup);
  const replacements = planReplacements({ state, holdsByGroup });
  return { verdicts, purchases, assessments, drains: [...waiting.drains, ...removals], replacements };
}
