import { CAUSES } from '../../model/causes.js';
import type { Budget } from '../../model/cluster.js';
import { finding, type Finding } from '../../model/finding.js';
import type { Blocker } from '../../model/plan.js';
import { isWorkload, needsEviction, podKey } from '../../model/pod.js';
import { chargedBudget } from '../../policy/drain-rules/pdb.js';
import type { RuleContext } from '../../policy/drain-rules/rule.js';
import { wouldUnbalance, ZONE_BALANCE } from '../../policy/zone-balance.js';
import { groupOf, type ClusterState } from '../state/cluster-state.js';
import { causeOf, type ManagedNode } from '../state/views.js';
import { clusterHolds, WAIT } from './holds.js';

export interface Objections {
  readonly blockers: readonly Blocker[];
  readonly holds: readonly Finding[];
}

/** Decides how many drains may run at once: by slots, disruption budgets and zone balance. */
export class DisruptionBudgets {
  private readonly spent = new Map<Budget, number>();
  private readonly departing = new Map<string, ManagedNode>();
  private readonly standing: readonly Finding[];
  private removals = 0;
  private evictingDrains = 0;
  private voluntaryDrains = 0;

  constructor(
    private readonly cluster: ClusterState,
    private readonly rules: RuleContext,
    running: readonly ManagedNode[],
  ) {
    this.standing = clusterHolds(cluster);
    for (const managed of running) this.admit(managed, CAUSES[causeOf(managed)].isBudgeted);
  }

  /** `isSwappedInGroup` waives zone balance, since the new instance restores it. */
  objectionsTo(managed: ManagedNode, isSwappedInGroup = false): Objections {
    const holds = [...this.standing, ...this.slotHolds(managed)];
    if (holds.length === 0 && !isSwappedInGroup && this.wouldUnbalance(managed)) holds.push(ZONE_BALANCE);
    return { blockers: this.spentBudgets(managed), holds };
  }

  admit(managed: ManagedNode, isOwnIdea = true): void {
    const toEvict = managed.pods.filter(needsEviction);
    this.departing.set(managed.instance.id, managed);
    // A drain that only waits out grace periods takes no slot.
    if (toEvict.length > 0 || !managed.pods.some(isWorkload) || managed.condition !== 'draining') this.removals++;
    if (toEvict.length > 0) this.evictingDrains++;
    if (isOwnIdea) this.voluntaryDrains++;
    for (const pod of toEvict) {
      const budget = chargedBudget(pod, this.rules);
      if (budget) this.spent.set(budget, (this.spent.get(budget) ?? 0) + 1);
    }
  }

  private slotHolds({ pods }: ManagedNode): Finding[] {
    const { settings, nodes } = this.cluster;
    const full = (flag: string): Finding[] => [
      finding('Parallelism', `As many removals are under way as --${flag} allows.`, `Wait, or raise --${flag}.`),
    ];
    if (this.removals >= settings.maxScaleDownParallelism) return full('max-scale-down-parallelism');
    if (this.evictingDrains >= settings.maxDrainParallelism && pods.some(needsEviction))
      return full('max-drain-parallelism');
    const budget = settings.disruptionBudget;
    if (!budget) return [];
    const allowed = budget.unit === 'nodes' ? budget.amount : Math.ceil((budget.amount * nodes.length) / 100);
    if (this.voluntaryDrains < allowed) return [];
    return [
      finding('DisruptionBudget', `The disruption budget allows ${String(allowed)} voluntary drains at once.`, WAIT),
    ];
  }

  /** One drain may need more of a budget than it allows at once, since it evicts in turn. Two may not share a unit. */
  private spentBudgets({ pods }: ManagedNode): Blocker[] {
    if (this.spent.size === 0) return [];
    const charges = pods.filter(needsEviction).map((pod) => ({ pod, budget: chargedBudget(pod, this.rules) }));
    return charges.flatMap(({ pod, budget }) => {
      const spent = budget && this.spent.get(budget);
      if (!budget || spent === undefined) return [];
      if (spent + charges.filter((charge) => charge.budget === budget).length <= budget.disruptionsAllowed) return [];
      const message = `Other drains leave too little of what its disruption budget ${budget.name} allows.`;
      return [{ pod: podKey(pod), ...finding('NotEnoughPdb', message, WAIT) }];
    });
  }

  private wouldUnbalance(managed: ManagedNode): boolean {
    const { instance } = managed;
    return wouldUnbalance(groupOf(this.cluster, managed).group, instance, (other) => {
      // In another zone only an empty node is sure to go soon: a drain may take hours, or be cancelled.
      const departing = this.departing.get(other.id);
      return departing !== undefined && (other.zone === instance.zone || !departing.pods.some(isWorkload));
    });
  }
}
