import type { Budget } from '../../model/cluster.js';
import { finding, type Finding } from '../../model/finding.js';
import type { Blocker } from '../../model/plan.js';
import { isWorkload, needsEviction, podKey } from '../../model/pod.js';
import { isVoluntary } from '../../model/record.js';
import { causeOf } from '../running-drains.js';
import { groupOf, type Survey } from '../survey/survey.js';
import type { Member } from '../survey/views.js';
import { clusterHolds, WAIT } from './holds.js';
import { chargedBudget } from './rules/budget.js';
import type { RuleContext } from './rules/rule.js';
import { wouldUnbalance } from './zone-balance.js';

export interface Objections {
  readonly blockers: readonly Blocker[];
  readonly holds: readonly Finding[];
}

export const ZONE_BALANCE = finding(
  'ZoneBalance',
  "Removing it would leave the group's zones more than one apart, and AZRebalance would then terminate a busy node.",
  'Suspend the AZRebalance process of the group.',
);

/** Decides how many drains may run at once: by slots, disruption budgets and zone balance. */
export class Admission {
  private readonly spent = new Map<Budget, number>();
  private readonly departing = new Map<string, Member>();
  private readonly standing: readonly Finding[];
  private removals = 0;
  private evictingDrains = 0;
  private voluntaryDrains = 0;

  constructor(
    private readonly survey: Survey,
    private readonly rules: RuleContext,
    running: readonly Member[],
  ) {
    this.standing = clusterHolds(survey);
    for (const member of running) this.admit(member, isVoluntary(causeOf(member)));
  }

  /** `isSwappedInGroup` waives zone balance, since the new instance restores it. */
  objectionsTo(member: Member, isSwappedInGroup = false): Objections {
    const holds = [...this.standing, ...this.slotHolds(member)];
    if (holds.length === 0 && !isSwappedInGroup && this.wouldUnbalance(member)) holds.push(ZONE_BALANCE);
    return { blockers: this.spentBudgets(member), holds };
  }

  admit(member: Member, isOwnIdea = true): void {
    const toEvict = member.pods.filter(needsEviction);
    this.departing.set(member.instance.id, member);
    // A drain that only waits out grace periods takes no slot.
    if (toEvict.length > 0 || !member.pods.some(isWorkload) || member.condition !== 'draining') this.removals++;
    if (toEvict.length > 0) this.evictingDrains++;
    if (isOwnIdea) this.voluntaryDrains++;
    for (const pod of toEvict) {
      const budget = chargedBudget(pod, this.rules);
      if (budget) this.spent.set(budget, (this.spent.get(budget) ?? 0) + 1);
    }
  }

  private slotHolds({ pods }: Member): Finding[] {
    const { settings, nodes } = this.survey;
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
  private spentBudgets({ pods }: Member): Blocker[] {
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

  private wouldUnbalance(member: Member): boolean {
    const { instance } = member;
    return wouldUnbalance(groupOf(this.survey, member).group, instance, (other) => {
      // In another zone only an empty node is sure to go soon: a drain may take hours, or be cancelled.
      const departing = this.departing.get(other.id);
      return departing !== undefined && (other.zone === instance.zone || !departing.pods.some(isWorkload));
    });
  }
}
