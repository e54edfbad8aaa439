import { getOrAdd } from '../../model/collections.js';
import type { Pod } from '../../model/pod.js';
import type { ScalableGroup } from '../state/groups.js';
import type { PlanState } from '../state/plan-state.js';
import { isLargeEnough } from '../state/templates/group-template.js';
import type { PodEquivalenceGroup } from './pod-groups.js';

interface Suited {
  /** The groups whose nodes suit the pods in every zone. */
  readonly sure: Set<ScalableGroup>;
  /** Those, and the groups that suit them in some zones. */
  readonly possible: Set<ScalableGroup>;
}

/** Which of some groups launch nodes that suit a pod. Pods that differ only in what they request share one answer. */
export class SuitableGroups {
  private readonly bySuitability = new Map<number, Suited>();

  constructor(
    private readonly state: PlanState,
    private readonly candidates: readonly ScalableGroup[],
  ) {}

  /** A group that spans zones may launch in the wrong one, so it is given only when no group is sure to suit. */
  assignTo({ sample, pods }: PodEquivalenceGroup): PodEquivalenceGroup {
    const { state } = this;
    const { sure, possible } = this.suitedTo(sample);
    const canHold = ({ template }: ScalableGroup): boolean =>
      template.zones.some(
        (zone) =>
          isLargeEnough(zone, sample) &&
          state.whatIf(() => state.simulation.fits(sample, state.addSimulatedNode(zone))),
      );
    return { sample, pods, groups: sure.size === possible.size || [...sure].some(canHold) ? sure : possible };
  }

  /** The first group that suits the pod and is large enough, or else the first that suits it. */
  closestTo(pod: Pod): ScalableGroup | undefined {
    const { possible } = this.suitedTo(pod);
    for (const group of possible) if (group.template.zones.some((zone) => isLargeEnough(zone, pod))) return group;
    const [first] = possible;
    return first;
  }

  private suitedTo(pod: Pod): Suited {
    const { simulation } = this.state;
    return getOrAdd(this.bySuitability, simulation.suitabilityIdOf(pod), () => {
      const sure = new Set<ScalableGroup>();
      const unsure: ScalableGroup[] = [];
      for (const group of this.candidates) {
        const { zones } = group.template;
        if (!zones.some(({ node }) => simulation.suits(pod, node))) continue;
        if (zones.length === 1 || zones.every(({ node }) => simulation.suits(pod, node))) sure.add(group);
        else unsure.push(group);
      }
      return { sure, possible: unsure.length > 0 ? new Set([...sure, ...unsure]) : sure };
    });
  }
}
