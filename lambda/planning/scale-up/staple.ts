import { minBy, sumBy } from '../../model/collections.js';
import { isWorkload, type Pod } from '../../model/pod.js';
import { amountOf } from '../../model/resources.js';
import type { Board } from '../board.js';
import type { Batch } from './batches.js';
import { packCheapest } from './cheapest-mix.js';
import type { Ledger } from './ledger.js';
import { pack, type Packing } from './packing.js';
import type { Survey } from '../survey/survey.js';
import type { Growable } from '../survey/views.js';
import { mayLookAhead } from '../replacement/familiarity.js';
import { isJob } from '../replacement/jobs.js';

/** A node that is bought with pods to come in mind costs at most this share of what the cluster costs. */
const MAX_SHARE_OF_BILL = 0.25;
/** Enough for a mean, and the same work in a cluster of any size. */
const PODS_SAMPLED = 500;

function requestedBy(pods: readonly Pod[], resource: string): number {
  return sumBy(pods, ({ needs }) => amountOf(needs.requests, resource));
}

function usualPods({ snapshot }: Survey): Pod[] {
  const { pods } = snapshot.cluster;
  const stride = Math.ceil(pods.length / PODS_SAMPLED);
  return pods.filter((pod, index) => index % stride === 0 && isWorkload(pod) && !isJob(pod));
}

/** With the node full of pods of the mean size. On average, room for half of one is left over. */
function dollarsPerPod({ template }: Growable, pods: readonly Pod[]): number {
  const { allocatable } = template.blueprint;
  const residents = template.zones[0]?.residents ?? [];
  const fittingBy = (resource: string): number =>
    ((amountOf(allocatable, resource) - requestedBy(residents, resource)) * pods.length) / requestedBy(pods, resource);
  const slots = amountOf(allocatable, 'pods') - residents.length;
  const fitting = Math.min(fittingBy('cpu') - 0.5, fittingBy('memory') - 0.5, slots);
  return fitting > 0 ? (template.dollarsPerHour ?? Infinity) / fitting : Infinity;
}

/** The group that runs the cluster's usual pods for the least, of those whose nodes are small beside the cluster. */
function stapleOf(survey: Survey, groups: readonly Growable[]): Growable | undefined {
  const maxDollars = MAX_SHARE_OF_BILL * sumBy(survey.nodes, ({ dollarsPerHour = 0 }) => dollarsPerHour);
  const pods = usualPods(survey);
  const affordable = groups.filter(({ template }) => (template.dollarsPerHour ?? Infinity) <= maxDollars);
  return minBy(affordable, (group) => dollarsPerPod(group, pods));
}

/**
 * Services grow a pod or two at a time, and the cheapest node for each trickle adds up to a dear cluster of small,
 * ill-shaped nodes. So the last, part-filled node of a purchase comes from the staple group, and later pods fill it.
 */
export function packForPrice(
  board: Board,
  ledger: Ledger,
  batches: readonly Batch[],
  groups: readonly Growable[],
): Packing {
  const buysAhead = mayLookAhead(board.survey) && !batches.some(({ pods }) => pods.some(isJob));
  const staple = buysAhead ? stapleOf(board.survey, groups) : undefined;
  const isLastNode = staple && board.tryOut(() => pack(board, ledger.fork(), batches, [staple], 1)).rest.length === 0;
  return isLastNode ? pack(board, ledger, batches, [staple], 1) : packCheapest(board, ledger, batches, groups);
}
