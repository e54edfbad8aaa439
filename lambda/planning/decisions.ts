import type { PodScaleUp } from '../model/memory.js';
import type { CancelledDrain, NodeRemoval } from '../model/plan.js';
import type { Pod } from '../model/pod.js';
import type { PlanState } from './state/plan-state.js';
import { planReplacements } from './disruption/replacements.js';
import { reviewWaiting } from './disruption/waiting.js';
import { RunningDrains } from './disruption/running-drains.js';
import { DisruptionBudgets } from './disruption/budgets.js';
import { ruleContext } from '../policy/drain-rules/all.js';
import { assessCandidates, type Assessment } from './disruption/candidates.js';
import { MinimumLimits } from './state/minimums.js';
import { groupHolds } from './disruption/holds.js';
import { startRemovals } from './disruption/removals.js';
import { Provisioner } from './provisioning/provisioner.js';
import { meetDemand } from './provisioning/demand.js';
import { ExistingRoom } from './provisioning/pending-pods.js';
import { ResourceQuotas } from './state/quotas.js';
import type { Verdict } from './provisioning/pod-outcomes.js';
import { readPriorities } from './provisioning/priorities.js';
import { keepReserves } from './provisioning/headroom.js';
import { addUpcomingNodes } from './state/upcoming.js';

export interface Decisions {
  readonly provisioner: Provisioner;
  readonly verdicts: ReadonlyMap<Pod, Verdict>;
  readonly purchases: Record<string, PodScaleUp>;

  readonly assessments: readonly Assessment[];
  readonly drains: readonly NodeRemoval[];
  readonly replacements: readonly NodeRemoval[];
  readonly adoptions: readonly NodeRemoval[];
  readonly cancelledDrains: readonly CancelledDrain[];
}

/** The order is the policy: each step takes the room that it needs, and the later ones work with what is left. */
export function decide(state: PlanState): Decisions {
  const { cluster } = state;
  const objects = cluster.snapshot.cluster;
  const rules = ruleContext(objects.budgets, objects.controllers, cluster.settings, cluster.nowMs);
  const provisioner = new Provisioner(state, ResourceQuotas.open(cluster), readPriorities(cluster));
  const running = new RunningDrains(state);
  const room = new ExistingRoom(state, provisioner.quotas, running, addUpcomingNodes(state));

  const pending = room.placePendingPods();
  const displaced = running.reserveRoom(room);
  const budgets = new DisruptionBudgets(cluster, rules, running.continuing);
  const waiting = reviewWaiting(state, rules, budgets);
  const purchases = meetDemand(provisioner, room, [...pending, ...displaced, ...waiting.unschedulable]);
  keepReserves(provisioner);

  const growing = new Set([...provisioner.nodes.values()].map(({ group }) => group.name));
  const holdsByGroup = new Map(cluster.groups.map((group) => [group.name, groupHolds(group, cluster, growing)]));
  const minimums = new MinimumLimits(cluster);
  const assessments = assessCandidates(state, rules, minimums);
  const removals = startRemovals(cluster, assessments, budgets, holdsByGroup);
  const replacements = planReplacements({ provisioner, rules, minimums, budgets, holdsByGroup });

  return {
    provisioner,
    verdicts: room.verdicts,
    purchases,
    assessments,
    drains: [...waiting.drains, ...removals],
    replacements,
    adoptions: running.adoptions,
    cancelledDrains: [...running.cancelled, ...waiting.cancelled],
  };
}
