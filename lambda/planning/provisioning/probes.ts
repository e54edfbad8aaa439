import { once } from '../../model/collections.js';
import type { Pod } from '../../model/pod.js';
import { amountOf, type Resources } from '../../model/resources.js';
import type { ScalableGroup } from '../state/groups.js';
import type { PlanState } from '../state/plan-state.js';
import { isLargeEnough, type ZonalTemplate } from '../state/templates/group-template.js';
import { awaitsProbe, type PodDecisions } from './pod-decisions.js';
import type { PodEquivalenceGroup } from './pod-groups.js';

/** A group's next node in one zone, as it would be at best. */
interface BestCase {
  readonly group: ScalableGroup;
  readonly template: ZonalTemplate;
}

/** The least that any next node of some groups offers. */
interface Floor {
  readonly hasDoubts: boolean;
  readonly hasUnseen: boolean;
  readonly free: Resources;
  readonly attachLimit: number;
}

function floorOf(groups: readonly ScalableGroup[]): Floor {
  const zones = groups.flatMap(({ template }) => template.zones);
  const least = (name: string): number => Math.min(...zones.map(({ free }) => amountOf(free, name)));
  return {
    hasDoubts: groups.some(({ template }) => template.hasDoubts),
    hasUnseen: groups.some(({ template }) => template.hasUnseen),
    free: Object.fromEntries(Object.keys(zones[0]?.free ?? {}).map((name) => [name, least(name)])),
    attachLimit: Math.min(...zones.flatMap(({ node }) => Object.values(node.attachLimits))),
  };
}

/** Apart from doubts, only amounts, features and devices are guessed. This spares most pods a simulation for each group. */
function mayHangOnGuess({ cluster }: PlanState, floor: Floor, pod: Pod): boolean {
  if (floor.hasUnseen && (pod.needs.features !== undefined || cluster.claimCatalog.wantsDevices(pod))) return true;
  return floor.hasDoubts || !isLargeEnough(floor, pod) || pod.claims.length > floor.attachLimit;
}

/** The node may turn out to be of no use, so the cheapest is tried first, or without prices the smallest. */
function byPriorityAndCost({ group: a }: BestCase, { group: b }: BestCase): number {
  const dollars = (a.template.dollarsPerHour ?? NaN) - (b.template.dollarsPerHour ?? NaN);
  return b.priority - a.priority || dollars || a.template.cores - b.template.cores;
}

/**
 * A guess never refuses a pod. For pods that miss a group's next node only by a guess, one node is launched, and they
 * are judged again by what it turns out to be.
 */
export class Probes {
  private readonly floorOfAll = once(() => floorOf(this.groups));
  private readonly floors = once(() => this.groups.map((group) => ({ group, floor: floorOf([group]) })));

  constructor(
    private readonly state: PlanState,
    private readonly decisions: PodDecisions,
    private readonly groups: readonly ScalableGroup[],
    private readonly exhaustedBy: (pod: Pod) => readonly string[],
  ) {}

  /** Returns the pods that no such node could help. */
  serve(podGroups: readonly PodEquivalenceGroup[]): PodEquivalenceGroup[] {
    return podGroups.filter(({ sample, pods }) => {
      const cases = this.casesFor(sample);
      const awaited = cases.find(({ group }) => this.isLearning(group));
      const [chosen] = awaited ? [awaited] : cases.toSorted(byPriorityAndCost);
      if (!chosen) return true;
      for (const pod of pods) this.decisions.set(pod, awaitsProbe(chosen.group.name));
      if (awaited) this.keepYoungNodes(awaited.group, sample);
      else this.launch(chosen, pods[0] ?? sample);
      return false;
    });
  }

  /** The best cases that would hold the pod, where the same node as it is expected would not. */
  private casesFor(pod: Pod): BestCase[] {
    if (!mayHangOnGuess(this.state, this.floorOfAll(), pod)) return [];
    const { state } = this;
    const { simulation } = state;
    const isHeldBy = (template: ZonalTemplate): boolean =>
      isLargeEnough(template, pod) &&
      simulation.suits(pod, template.node) &&
      state.whatIf(() => simulation.fits(pod, state.addSimulatedNode(template)));
    const exhausted = this.exhaustedBy(pod);
    return this.floors()
      .filter(({ group, floor }) => mayHangOnGuess(state, floor, pod) && !exhausted.includes(group.name))
      .flatMap(({ group }) => {
        const roomy = group.template.bestCases().filter((template) => isLargeEnough(template, pod));
        const mayHelp = roomy.length > 0 && (state.quotas.nodesLeft(group) > 0 || this.isLearning(group));
        if (!mayHelp || group.template.zones.some(isHeldBy)) return [];
        return roomy.filter(isHeldBy).map((template) => ({ group, template }));
      });
  }

  /** A node that is on its way will show the truth, and a young one may still lose a taint or gain a driver. */
  private isLearning(group: ScalableGroup): boolean {
    const { counts, managedNodes, template } = group;
    return (
      this.state.quotas.addedNodes(group) + counts.unregistered + counts.starting > 0 ||
      ((template.hasDoubts || template.hasUnseen) && managedNodes.some(({ isYoung }) => isYoung))
    );
  }

  /** Removed before its drivers have had their time, the node would have shown nothing. */
  private keepYoungNodes({ managedNodes, template }: ScalableGroup, pod: Pod): void {
    const young = template.hasUnseen ? managedNodes.filter(({ isYoung }) => isYoung) : [];
    for (const { node } of young)
      if (!this.state.expectedPods.has(node.name)) this.state.expectedPods.set(node.name, pod);
  }

  private launch({ group, template }: BestCase, pod: Pod): void {
    const { state } = this;
    const name = state.addSimulatedNode(template);
    state.simulation.place(pod, name);
    state.quotas.add(group, template.zone);
    state.launch([{ name, group, zone: template.zone, pods: [pod] }], 'PendingPods');
  }
}
