import { sumBy } from '../../lambda/model/collections.js';
import { HOUR_MS, MINUTE_MS, SECOND_MS } from '../../lambda/model/time.js';
import { typeNamed } from '../../sim/account/catalog.js';
import type { Size } from '../../sim/cluster/facts.js';
import { allocatableOf } from '../../sim/machines.js';
import { WEEK_MS, type Change } from './demand.js';
import { isShort, type Week, type WeekGroup } from './weeks.js';

export interface Offer extends Size {
  readonly dollarsPerHour: number;
}

export function offerOf({ instanceType, spotShare = 1 }: WeekGroup): Offer {
  const type = typeNamed(instanceType);
  return { ...allocatableOf(type), dollarsPerHour: type.dollarsPerHour * spotShare };
}

function costAlone(need: Size, offer: Offer): number {
  return offer.dollarsPerHour * Math.max(need.millicores / offer.millicores, need.memoryMib / offer.memoryMib);
}

/** The price of the mix of two types that gives exactly this CPU and memory, if there is such a mix. */
function costTogether(need: Size, first: Offer, second: Offer): number {
  const cross = (a: Size, b: Size): number => a.millicores * b.memoryMib - a.memoryMib * b.millicores;
  const determinant = cross(first, second);
  if (determinant === 0) return Infinity;
  const [firstNodes, secondNodes] = [cross(need, second) / determinant, cross(first, need) / determinant];
  if (firstNodes < 0 || secondNodes < 0) return Infinity;
  return firstNodes * first.dollarsPerHour + secondNodes * second.dollarsPerHour;
}

/**
 * Dollars an hour if fractions of a node could be bought. With two resources, the cheapest mix has at most two types.
 */
export function cheapestBlend(need: Size, offers: readonly Offer[]): number {
  return Math.min(
    ...offers.flatMap((first) => [costAlone(need, first), ...offers.map((other) => costTogether(need, first, other))]),
  );
}

function requestsOf(workloads: readonly Change['workload'][]): Size {
  return {
    millicores: sumBy(workloads, ({ replicas, cpu }) => replicas * cpu * 1000),
    memoryMib: sumBy(workloads, ({ replicas, memoryGib }) => replicas * memoryGib * 1024),
  };
}

/** Every job runs once, from the moment that it is submitted. */
function wantedAt({ changes }: Week, nowMs: number): Change['workload'][] {
  const current = changes.filter(
    ({ atMs, workload: { runSeconds = Infinity } }) => atMs <= nowMs && nowMs < atMs + runSeconds * SECOND_MS,
  );
  return [...new Map(current.map(({ workload }) => [workload.name, workload])).values()];
}

/**
 * What the requests cost at the cheapest unit prices that they may use, minute by minute: no DaemonSet, no boot time,
 * no gap on any node. It depends on the week alone, and not on a run.
 */
export function lowerBoundDollars(week: Week, durationMs = WEEK_MS): number {
  const onDemand = week.groups.filter(({ spotShare }) => spotShare === undefined).map(offerOf);
  let dollars = 0;
  for (let atMs = 0; atMs < durationMs; atMs += MINUTE_MS) {
    const onSale = week.groups.filter(({ name }) => !isShort(week, name, atMs)).map(offerOf);
    const wanted = wantedAt(week, atMs);
    const pinned = requestsOf(wanted.filter(({ nodeSelector }) => nodeSelector !== undefined));
    const free = requestsOf(wanted.filter(({ nodeSelector }) => nodeSelector === undefined));
    dollars += ((cheapestBlend(pinned, onDemand) + cheapestBlend(free, onSale)) * MINUTE_MS) / HOUR_MS;
  }
  return dollars;
}
