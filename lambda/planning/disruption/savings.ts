import { sumBy } from '../../model/collections.js';
import { needsEviction, type Pod } from '../../model/pod.js';
import { amountOf, GIB } from '../../model/resources.js';
import { HOUR_MS, MINUTE_MS } from '../../model/time.js';
import type { ClusterState } from '../state/cluster-state.js';
import type { Candidate } from './candidates.js';

/** About the memory that costs as much as a core, going by EC2's C, M and R families. */
const BYTES_PER_CORE = 10 * GIB;
/** Keeps the rate of a node with no requests finite. */
const LEAST_WORK = 0.01;

/** Moving a pod is reckoned to cost as much as one core of its node for this long. That holds in any currency. */
const EVICTION_CORE_MS = 20 * MINUTE_MS;
/** New nodes are billed beside the old ones for about this long. */
const OVERLAP_MS = 2 * MINUTE_MS;
/** The load has changed once new pods make up this share of its requests. */
const CHANGED_SHARE = 0.05;
/** However fast pods come and go, a saving is expected to last this share of its nodes' age. */
const LEAST_SHARE_OF_AGE = 1 / 24;

/** Without a price every node counts alike. */
export function wastedDollarsPerHour({ view: { dollarsPerHour = 1, utilization } }: Candidate): number {
  return dollarsPerHour * (1 - utilization);
}

/** In cores. */
function workOf({ needs: { requests } }: Pod): number {
  return amountOf(requests, 'cpu') / 1000 + amountOf(requests, 'memory') / BYTES_PER_CORE;
}

/** Unlike utilization, this also finds a full node of the wrong shape, and a small one that is mostly DaemonSets. */
function dollarsPerWork({ view: { dollarsPerHour = 1, pods } }: Candidate): number {
  return dollarsPerHour / (LEAST_WORK + sumBy(pods.filter(needsEviction), workOf));
}

export function worstValueFirst(candidates: readonly Candidate[]): Candidate[] {
  return candidates
    .map((candidate) => ({ candidate, rate: dollarsPerWork(candidate) }))
    .sort((a, b) => b.rate - a.rate)
    .map(({ candidate }) => candidate);
}

/** A node with no price counts for nothing, so that no saving rests on it. */
export function costOf(candidates: readonly Candidate[]): number {
  return sumBy(candidates, ({ view }) => view.dollarsPerHour ?? 0);
}

/** How long it has taken the load to change. Moved pods are new too, so each swap slows the next. */
export function steadyForMs({ snapshot, nowMs }: ClusterState): number {
  const newestFirst = snapshot.cluster.pods.filter(needsEviction).sort((a, b) => b.createdAtMs - a.createdAtMs);
  let workLeft = CHANGED_SHARE * sumBy(newestFirst, workOf);
  return nowMs - (newestFirst.find((pod) => (workLeft -= workOf(pod)) < 0)?.createdAtMs ?? 0);
}

function evictionDollars({ view: { node, pods, dollarsPerHour = 0 } }: Candidate): number {
  const cores = Math.max(1, amountOf(node.capacity, 'cpu') / 1000);
  return (pods.filter(needsEviction).length * (dollarsPerHour / cores) * EVICTION_CORE_MS) / HOUR_MS;
}

/**
 * The score of replacing the nodes with others at this price: what that saves for as long as it can be expected to
 * last, over what it disrupts. Above 1 it pays. The load is expected to stay as it is for as long as it has.
 */
export function scoreOf(
  candidates: readonly Candidate[],
  newDollarsPerHour: number,
  { steadyMs, nowMs }: { readonly steadyMs: number; readonly nowMs: number },
): number {
  const ageMs = nowMs - Math.max(...candidates.map(({ view }) => view.node.createdAtMs));
  const lastsMs = Math.min(ageMs, Math.max(steadyMs, LEAST_SHARE_OF_AGE * ageMs));
  const savedDollars = ((costOf(candidates) - newDollarsPerHour) * lastsMs) / HOUR_MS;
  const disruptionDollars = sumBy(candidates, evictionDollars) + (newDollarsPerHour * OVERLAP_MS) / HOUR_MS;
  return savedDollars > 0 ? savedDollars / disruptionDollars : 0;
}
