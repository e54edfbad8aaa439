import type { Settings } from '../../config/settings.js';
import { sumBy } from '../../model/collections.js';
import { needsEviction } from '../../model/pod.js';
import { amountOf, GIB } from '../../model/resources.js';
import type { Candidate } from './candidates.js';

/** Each iteration tries only a few nodes, so that its time stays bounded. */
export const NODES_TRIED = 6;
const MAX_NODES_MERGED = 5;
/** About the memory that costs as much as a core, going by EC2's C, M and R families. */
const BYTES_PER_CORE = 10 * GIB;
/** Keeps the rate of a node with no requests finite. */
const LEAST_WORK = 0.01;

/** Without a price every node counts alike. */
export function wastedDollarsPerHour({ view: { dollarsPerHour = 1, utilization } }: Candidate): number {
  return dollarsPerHour * (1 - utilization);
}

/** Unlike utilization, this also finds a full node of the wrong shape, and a small one that is mostly DaemonSets. */
export function dollarsPerWork({ view: { dollarsPerHour = 1, pods } }: Candidate): number {
  const work = sumBy(pods, (pod) =>
    needsEviction(pod)
      ? amountOf(pod.needs.requests, 'cpu') / 1000 + amountOf(pod.needs.requests, 'memory') / BYTES_PER_CORE
      : 0,
  );
  return dollarsPerHour / (LEAST_WORK + work);
}

/** NaN when a price is unknown, which no saving can be measured against. */
export function costOf(candidates: readonly Candidate[]): number {
  return sumBy(candidates, ({ view }) => view.dollarsPerHour ?? NaN);
}

export function isWorthSwapping(
  oldDollars: number,
  newDollars: number,
  { minSavingPercentage }: Pick<Settings, 'minSavingPercentage'>,
): boolean {
  return newDollars < oldDollars && newDollars <= oldDollars * (1 - minSavingPercentage / 100);
}

/** Each node alone, and the first two, three or more together. */
export function setsToSwap(candidates: readonly Candidate[], { mergesBusy } = { mergesBusy: false }): Candidate[][] {
  const mergeable = candidates.filter(({ view }) => view.isUnderUsed || mergesBusy).slice(0, MAX_NODES_MERGED);
  return [
    ...candidates.map((candidate) => [candidate]),
    ...mergeable.slice(1).map((_, index) => mergeable.slice(0, index + 2)),
  ];
}
