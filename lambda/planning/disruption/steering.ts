import { groupBy, sumBy } from '../../model/collections.js';
import { isBatch, isWorkload } from '../../model/pod.js';
import { amountOf } from '../../model/resources.js';
import { waitsForCompletion } from '../../policy/drain-rules/annotation.js';
import type { PlanState } from '../state/plan-state.js';
import { measureUse } from '../state/utilization.js';
import type { Candidate } from './candidates.js';
import { worstValueFirst } from './savings.js';

/** The rest of such a node's pods would fit a smaller one, or the room that others leave as they end. */
const LEAST_SHARE_THAT_FITS = 2 / 3;
/** The taint outweighs a preferred spread, so most nodes must stay without it. */
const MAX_SHARE_OF_POOL = 1 / 3;

function resourcesOf({ view: { node } }: Candidate): string[] {
  return Object.keys(node.allocatable).filter((name) => amountOf(node.allocatable, name) > 0);
}

/** Nodes that differ in their taints or their kinds of resource are not for the same pods, and each zone keeps its share. */
function poolOf(candidate: Candidate): string {
  const { node, instance } = candidate.view;
  const taints = node.taints
    .filter(({ effect }) => effect !== 'PreferNoSchedule')
    .map(({ key, value }) => `${key}=${value}`);
  return JSON.stringify([instance.zone, taints.sort(), resourcesOf(candidate).sort()]);
}

/** Without `replace` a busy node is meant to stay, unless only its batch pods make it busy. */
function isWantedGone({ cluster }: PlanState, { view: { node, pods }, group }: Candidate): boolean {
  if (cluster.settings.consolidation === 'replace') return true;
  if (!pods.some(isBatch)) return false;
  const lasting = pods.filter((pod) => !isBatch(pod));
  return measureUse(node, lasting, group.options, cluster).isUnderUsed;
}

function mayGoInTime({ minimums }: PlanState, { view, blockers, holds }: Candidate): boolean {
  return (
    !minimums.holdOn([view]) &&
    !minimums.wouldUnbalance([view]) &&
    holds.length === 0 &&
    blockers.every(waitsForCompletion)
  );
}

/** What the node has for workload. Its DaemonSets' share goes with it. */
function roomOn({ view: { node, pods } }: Candidate, resource: string): number {
  const overhead = sumBy(pods, (pod) => (isWorkload(pod) ? 0 : amountOf(pod.needs.requests, resource)));
  return amountOf(node.allocatable, resource) - overhead;
}

function surplusOf(state: PlanState, pool: readonly Candidate[], wantedGone: ReadonlySet<Candidate>): Candidate[] {
  const wanted = worstValueFirst(pool.filter((candidate) => wantedGone.has(candidate)));
  const freeOf = (resource: string): number =>
    sumBy(
      pool,
      ({ name, view }) => amountOf(view.node.allocatable, resource) - state.simulation.requestedOn(name, resource),
    );
  let free = (wanted[0] ? resourcesOf(wanted[0]) : []).map((resource) => ({ resource, amount: freeOf(resource) }));
  const surplus: Candidate[] = [];
  for (const candidate of wanted) {
    if (surplus.length + 1 > MAX_SHARE_OF_POOL * pool.length) break;
    const left = free.map(({ resource, amount }) => ({
      resource,
      amount: amount - LEAST_SHARE_THAT_FITS * roomOn(candidate, resource),
    }));
    if (left.some(({ amount }) => amount < 0) || !mayGoInTime(state, candidate)) continue;
    free = left;
    state.minimums.remove(candidate.view);
    surplus.push(candidate);
  }
  return surplus;
}

/**
 * The nodes that cost most for their work, as far as the free room nearly adds up to them. Their pods cannot
 * move, or not at a gain, but with no new ones they run empty. The scheduler would favour them, as the emptiest.
 */
export function findSurplusNodes(state: PlanState, candidates: readonly Candidate[]): Set<string> {
  // Headroom is free room that is meant to stay, and pods avoid a spare node only while it alone is tainted.
  if (state.spare.size + state.placeholderNodes.size > 0) return new Set();
  const staying = candidates.filter(({ name }) => state.ready.has(name));
  const wantedGone = new Set(staying.filter((candidate) => isWantedGone(state, candidate)));
  const pools = wantedGone.size > 0 ? [...groupBy(staying, poolOf).values()] : [];
  const surplus = state.whatIf(() => pools.flatMap((pool) => surplusOf(state, pool, wantedGone)));
  return new Set(surplus.map(({ name }) => name));
}
