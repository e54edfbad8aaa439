import type { Settings } from '../../lambda/config/settings.js';
import { sumBy } from '../../lambda/model/collections.js';
import { HOUR_MS, MINUTE_MS, SECOND_MS } from '../../lambda/model/time.js';
import type { GroupSpec, SimInstance } from '../../sim/account/types.js';
import { onEviction, PodWaits } from '../../sim/measures.js';
import { Random } from '../../sim/random.js';
import { World } from '../../sim/world.js';
import { offerOf } from './bound.js';
import { WARM_UP_MS, WEEK_MS } from './demand.js';
import { INTERRUPTIONS_PER_SPOT_NODE_DAY, isShort, NODE_AGENTS, SEED, type Week, type WeekGroup } from './weeks.js';

export const POLICIES = {
  defaults: {},
  'price + replace': { expanders: ['price'], consolidation: 'replace' },
} as const satisfies Record<string, Partial<Settings>>;
export type PolicyName = keyof typeof POLICIES;

export interface WeekFigures {
  readonly dollars: number;
  readonly pendingPodSeconds: number;
  readonly evictions: number;
  readonly violations: readonly string[];
}

const MONDAY_MS = Date.parse('2026-06-01T00:00:00Z');
const MINUTES_A_DAY = 24 * 60;
const NO_CAPACITY = 'Could not launch Spot Instances. InsufficientInstanceCapacity - There is no Spot capacity.';

function specOf({ name, instanceType, spotShare }: WeekGroup): GroupSpec {
  const isSpot = spotShare !== undefined;
  const tags = { 'k8s.io/cluster-autoscaler/node-template/label/capacity': isSpot ? 'spot' : 'on-demand' };
  return { name, instanceType, isSpot, tags, minSize: 0, desiredCapacity: 0, maxSize: 100 };
}

/** Once a minute, applies the week's spot shortages and interruptions. */
function runSpotMarket(world: World, week: Week): void {
  const { account, clock } = world;
  const random = new Random(SEED, 'interruptions');
  const warned = new Set<string>();
  const spotGroups = week.groups.filter(({ spotShare }) => spotShare !== undefined);
  for (const group of spotGroups) account.setSpotPrice(group.instanceType, offerOf(group).dollarsPerHour);
  const trade = (): void => {
    for (const { name } of spotGroups) {
      const isSoldOut = isShort(week, name, clock.nowMs() - MONDAY_MS);
      account.failLaunches(name, isSoldOut ? NO_CAPACITY : undefined);
      for (const { id, lifecycleState } of account.group(name).instances) {
        if (warned.has(id) || lifecycleState !== 'InService') continue;
        if (!isSoldOut && !random.chance(INTERRUPTIONS_PER_SPOT_NODE_DAY / MINUTES_A_DAY)) continue;
        warned.add(id);
        account.interruptSpot(id);
      }
    }
    clock.schedule(MINUTE_MS, trade);
  };
  trade();
}

/** Returns the dollars spent so far. EC2 bills by the second, from launch until the machine shuts down. */
function meterInstances({ account, clock }: World): () => number {
  const endedAtMs = new Map<SimInstance, number | undefined>();
  account.on('instance-launched', (instance) => endedAtMs.set(instance, undefined));
  account.on('instance-terminating', (instance) => endedAtMs.set(instance, clock.nowMs()));
  return () =>
    sumBy(
      [...endedAtMs],
      ([instance, untilMs = clock.nowMs()]) =>
        (account.hourlyPrice(instance) * (untilMs - instance.launchedAtMs)) / HOUR_MS,
    );
}

export function worldFor(week: Week, settings: Partial<Settings>): World {
  const world = new World({
    groups: week.groups.map(specOf),
    workloads: [NODE_AGENTS],
    // The status ConfigMap affects no decision, and writing it takes a tenth of the run.
    settings: { ...settings, writeStatusConfigMap: false },
    seed: SEED,
    startAtMs: MONDAY_MS - WARM_UP_MS,
    collectsViolations: true,
  });
  runSpotMarket(world, week);
  // Changes in demand are not aligned with the iterations.
  const random = new Random(SEED, 'arrivals');
  const delaysMs = new Map(week.changes.map(({ atMs }) => [atMs, random.fraction() * MINUTE_MS]));
  for (const { atMs, workload } of week.changes) {
    world.clock.schedule(WARM_UP_MS + atMs + (delaysMs.get(atMs) ?? 0), () => {
      world.apply(workload);
    });
  }
  return world;
}

export async function playWeek(world: World, durationMs = WEEK_MS): Promise<WeekFigures> {
  const dollarsSoFar = meterInstances(world);
  await world.run(WARM_UP_MS);
  const warmUpDollars = dollarsSoFar();
  const waits = new PodWaits(world.cluster.store);
  let evictions = 0;
  onEviction(world, () => evictions++);
  await world.run(durationMs);
  return {
    dollars: dollarsSoFar() - warmUpDollars,
    pendingPodSeconds: sumBy(waits.allMs(), (waitMs) => waitMs / SECOND_MS),
    evictions,
    violations: world.referee.violations,
  };
}
