import { minBy, sumBy } from '../../model/collections.js';
import { isJob, isWorkload, type Pod } from '../../model/pod.js';
import { amountOf } from '../../model/resources.js';
import { MINUTE_MS } from '../../model/time.js';
import type { ClusterState } from '../state/cluster-state.js';
import type { ScalableGroup } from '../state/groups.js';
import type { PlanState } from '../state/plan-state.js';
import { packCheapest } from './cheapest-mix.js';
import { pack, type Packing } from './packing.js';
import type { PodEquivalenceGroup } from './pod-groups.js';

/** A node that is bought with pods to come in mind costs at most this share of what the cluster costs. */
const MAX_SHARE_OF_BILL = 0.25;
/** Enough pods for a mean size, at the same cost in a cluster of any size. */
const PODS_SAMPLED = 500;

function requestedBy(pods: readonly Pod[], resource: string): number {
  return sumBy(pods, ({ needs }) => amountOf(needs.requests, resource));
}

function usualPods({ snapshot }: ClusterState): Pod[] {
  const { pods } = snapshot.cluster;
  const stride = Math.ceil(pods.length / PODS_SAMPLED);
  return pods.filter((pod, index) => index % stride === 0 && isWorkload(pod) && !isJob(pod));
}

/** The cost of a pod of the mean size, on a node that is full of them. On average, room for half of one is left over. */
function dollarsPerPod({ template }: ScalableGroup, pods: readonly Pod[]): number {
  const { allocatable } = template.nodeTemplate;
  const daemonPods = template.zones[0]?.daemonPods ?? [];
  const fittingBy = (resource: string): number =>
    ((amountOf(allocatable, resource) - requestedBy(daemonPods, resource)) * pods.length) / requestedBy(pods, resource);
  const slots = amountOf(allocatable, 'pods') - daemonPods.length;
  const fitting = Math.min(fittingBy('cpu') - 0.5, fittingBy('memory') - 0.5, slots);
  return fitting > 0 ? (template.dollarsPerHour ?? Infinity) / fitting : Infinity;
}

/** The group that runs the cluster's usual pods for the least, of those whose nodes are small beside the cluster. */
function bestValueGroup(cluster: ClusterState, groups: readonly ScalableGroup[]): ScalableGroup | undefined {
  const maxDollars = MAX_SHARE_OF_BILL * sumBy(cluster.nodes, ({ dollarsPerHour = 0 }) => dollarsPerHour);
  const pods = usualPods(cluster);
  const affordable = groups.filter(({ template }) => (template.dollarsPerHour ?? Infinity) <= maxDollars);
  return minBy(affordable, (group) => dollarsPerPod(group, pods));
}

/**
 * Services grow a pod or two at a time, and the cheapest node each time adds up to an expensive cluster of small nodes.
 * So the last, part-filled node of a scale-up comes from the best-value group, and later pods fill it.
 */
export function packForPrice(
  state: PlanState,
  podGroups: readonly PodEquivalenceGroup[],
  groups: readonly ScalableGroup[],
): Packing {
  const buysAhead = mayLookAhead(state.cluster) && !podGroups.some(({ pods }) => pods.some(isJob));
  const bestValue = buysAhead ? bestValueGroup(state.cluster, groups) : undefined;
  const isLastNode = bestValue && state.whatIf(() => pack(state, podGroups, [bestValue], 1)).rest.length === 0;
  return isLastNode ? pack(state, podGroups, [bestValue], 1) : packCheapest(state, podGroups, groups);
}

const WATCHING_MS = 10 * MINUTE_MS;

/** Rules that predict the load apply once the cluster has been watched for a while, so never in a plan from files. */
export function mayLookAhead({ settings, groups, nowMs }: ClusterState): boolean {
  return (
    settings.consolidation === 'replace' && groups.some(({ memory }) => nowMs - memory.firstSeenAtMs > WATCHING_MS)
  );
}
