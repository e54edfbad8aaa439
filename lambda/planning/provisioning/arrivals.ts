import { getOrAdd } from '../../model/collections.js';
import type { Node } from '../../model/node.js';
import { dependsOnOthers, hasResourceClaims, needsEviction, type Pod } from '../../model/pod.js';
import { MINUTE_MS, SECOND_MS } from '../../model/time.js';
import { isExpendable } from '../../policy/drain-rules/rule.js';
import type { PlanState } from '../state/plan-state.js';
import { sizeLeft, sizeOfAll } from './cheapest-mix.js';
import type { PodEquivalenceGroup } from './pod-groups.js';

/** As many pods are expected as came in this time and still run. */
const ARRIVAL_WINDOW_MS = 20 * MINUTE_MS;
/** One wave is no trend, so the pods that came this close to a pending one say nothing of those to come. */
const WAVE_MS = 30 * SECOND_MS;
/** A rollout also brings young pods, so they are taken for growth only where a node has joined within this time. */
const GROWTH_WINDOW_MS = 30 * MINUTE_MS;
/** Bounds what a wrong guess costs: the expected pods are at most this many times the size of the pending ones. */
const MAX_EXPECTED_PER_PENDING = 7;
/** These bound the time that a guess takes. */
const MAX_PODS_CONSIDERED = 500;
const MAX_PODS_EXPECTED = 30;

/** Whether one more pod like it could run wherever there is room. */
function isRepeatable(pod: Pod): boolean {
  return pod.claims.length === 0 && !hasResourceClaims(pod) && !dependsOnOthers(pod);
}

/**
 * Demand often comes a pod at a time, and the best node for each adds up to an expensive cluster of small ones. So
 * the pods that have just arrived stand for those to come. They sway which group grows, and never add a node.
 */
export class Arrivals {
  private newestFirst: readonly Pod[] | undefined;
  /** One of each group that has any. */
  private newNodes: readonly Node[] | undefined;
  private readonly growingBySuitability = new Map<number, boolean>();

  constructor(private readonly state: PlanState) {}

  /** The pods to expect on the nodes that the pending ones suit. */
  expectedWith(pending: readonly PodEquivalenceGroup[]): PodEquivalenceGroup[] {
    const groupsByKind = new Map(
      pending
        .filter(({ sample }) => this.isGrowingFor(sample))
        .map(({ sample, groups }) => [this.kindOf(sample), groups]),
    );
    if (groupsByKind.size === 0) return [];

    const isOfWave = ({ createdAtMs }: Pod): boolean =>
      pending.some(({ sample }) => Math.abs(sample.createdAtMs - createdAtMs) <= WAVE_MS);
    let sizeToFill = MAX_EXPECTED_PER_PENDING * sizeLeft(pending);
    const expected: PodEquivalenceGroup[] = [];
    for (const pod of this.recentPods()) {
      const groups = groupsByKind.get(this.kindOf(pod));
      if (!groups || sizeOfAll([pod]) > sizeToFill || isOfWave(pod)) continue;
      sizeToFill -= sizeOfAll([pod]);
      const sample = { ...pod, uid: `after ${pod.uid}`, nodeName: undefined };
      if (expected.push({ sample, pods: [sample], groups }) === MAX_PODS_EXPECTED) break;
    }
    return expected.sort((a, b) => sizeOfAll(b.pods) - sizeOfAll(a.pods));
  }

  /** A pod that asks for a device must not draw one that does not to its expensive nodes. */
  private kindOf(pod: Pod): string {
    const special = Object.keys(pod.needs.requests).filter((name) => name !== 'cpu' && name !== 'memory');
    return [this.state.simulation.suitabilityIdOf(pod), ...special.sort()].join();
  }

  private isGrowingFor(pod: Pod): boolean {
    const { simulation, cluster } = this.state;
    this.newNodes ??= cluster.groups.flatMap(
      ({ managedNodes }) =>
        managedNodes.find(
          ({ node, condition }) => condition === 'ready' && cluster.nowMs - node.createdAtMs < GROWTH_WINDOW_MS,
        )?.node ?? [],
    );
    const { newNodes } = this;
    return getOrAdd(this.growingBySuitability, simulation.suitabilityIdOf(pod), () =>
      newNodes.some((node) => simulation.suits(pod, node)),
    );
  }

  private recentPods(): readonly Pod[] {
    const { snapshot, settings, nowMs } = this.state.cluster;
    return (this.newestFirst ??= snapshot.cluster.pods
      .filter((pod) => nowMs - pod.createdAtMs < ARRIVAL_WINDOW_MS && pod.nodeName !== undefined)
      .filter((pod) => needsEviction(pod) && !isExpendable(pod, settings) && isRepeatable(pod))
      .sort((a, b) => b.createdAtMs - a.createdAtMs)
      .slice(0, MAX_PODS_CONSIDERED));
  }
}
