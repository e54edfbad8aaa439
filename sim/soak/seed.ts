import { hasErrorName } from '../../lambda/errors.js';
import { MINUTE_MS, HOUR_MS, SECOND_MS } from '../../lambda/model/time.js';
import { PRIORITY_CONFIG_MAP } from '../../lambda/model/well-known.js';
import { Random } from '../random.js';
import { World } from '../world.js';
import { randomCallFaults } from './call-faults.js';
import { DeviceLoad, hasDevices } from './devices.js';
import { damageAnItem, failReads } from './lasting-faults.js';
import { Load } from './load.js';
import { MISHAPS } from './mishaps.js';
import { strikeWithOddObject } from './odd-objects.js';
import { randomCostCap, randomGroups, randomSettings, withRandomUnsetTimers } from './set-up.js';

const FAULTY_MS = 30 * MINUTE_MS;
/** For stalled calls, retries and leases to run out. */
const RECOVERY_MS = 5 * MINUTE_MS;
/** A hook that a budget holds up lasts 200 minutes. */
const SETTLING_LIMIT_MS = 6 * HOUR_MS;
/** A few seeds must keep still for this long, which finds loops that are slower than any timer. */
const LONG_STILLNESS_MS = 2 * HOUR_MS;
const LONG_STILLNESS_CHANCE = 0.05;
const SKEW_CHANCE = 0.25;
const ODD_OBJECTS_CHANCE = 0.3;

const RACED_CALLS = new Set([
  'SetDesiredCapacity',
  'SetInstanceProtection',
  'TerminateInstanceInAutoScalingGroup',
  'StartExecution',
  'patch nodes',
  'patch deployments',
  'evict pods',
]);

export interface SeedResult {
  readonly world: World;
  /** Undefined when every promise held. */
  readonly failure: string | undefined;
}

function skewClocks(world: World, random: Random): void {
  if (!random.chance(SKEW_CHANCE)) return;
  const offsetMs = random.pick([-300, -120, -20, 20, 120]) * SECOND_MS;
  world.trace.note(`SET-UP The cluster's clocks are off by ${offsetMs} ms`);
  world.cluster.api.clocks.set(offsetMs);
}

function build(seed: number): World {
  const random = new Random(seed, 'set-up');
  const groups = randomGroups(random);
  const settings = {
    ...withRandomUnsetTimers(new Random(seed, 'timers'), randomSettings(random)),
    ...randomCostCap(new Random(seed, 'cost cap')),
  };
  const timings = { zoneRetryMs: random.integer(5, 60) * SECOND_MS };
  const world = new World({ seed, groups, settings, timings });
  world.trace.note(`SET-UP ${JSON.stringify({ groups, settings, timings })}`);
  world.cluster.store.opaque('configmaps').put({
    metadata: { name: PRIORITY_CONFIG_MAP, namespace: world.autoscaler.settings.namespace },
    data: { priorities: '20: [spot, mixed]\n10: [".*"]' },
  });
  skewClocks(world, new Random(seed, 'clocks'));
  for (const instance of world.account.group('general').instances) instance.isProtected = random.chance(0.1);
  return world;
}

/** Repeats `action` at random intervals while the faults last. */
function repeat(world: World, random: Random, meanIntervalMs: number, action: () => void): void {
  const nextMs = (): number => 2 * meanIntervalMs * random.fraction();
  for (let atMs = nextMs(); atMs < FAULTY_MS; atMs += nextMs()) world.clock.schedule(atMs, action);
}

/** Returns a function that ends a mishap within a few minutes, and at the latest when the faults stop. */
function mishapTimer(world: World, random: Random): (end: () => void) => void {
  const endsAtMs = world.clock.nowMs() + FAULTY_MS;
  return (end) => {
    world.clock.schedule(Math.min(random.integer(20, 400) * SECOND_MS, endsAtMs - world.clock.nowMs()), end);
  };
}

/** Mishaps come at random, and also at the worst moment: between a read and the write that depends on it. */
function scheduleMishaps(world: World, load: Load, random: Random): void {
  const endsAtMs = world.clock.nowMs() + FAULTY_MS;
  const forAWhile = mishapTimer(world, random);
  const hasSpot = world.account.groups().some(({ spec }) => spec.isSpot);
  const mishaps = Object.entries(MISHAPS).filter(
    ([name]) => (hasSpot && name.startsWith('spot')) || random.chance(0.3),
  );
  const strike = (): void => {
    const [name, mishap] = random.pick(mishaps) ?? [];
    world.trace.note(`MISHAP ${name}`);
    mishap?.({ world, load, random, forAWhile });
  };
  repeat(world, random, random.pick([1, 3, 6]) * MINUTE_MS, strike);
  const raceChance = random.pick([0, 0.05, 0.2]);
  world.gate.intercept(({ operation }) => {
    if (world.clock.nowMs() >= endsAtMs || !RACED_CALLS.has(operation) || !random.chance(raceChance)) return undefined;
    if (random.chance(0.25)) load.shift();
    else strike();
    return { stallMs: random.pick([0, 700]) };
  });
}

function scheduleDevices(world: World, random: Random): void {
  const load = new DeviceLoad(world, random);
  const forAWhile = mishapTimer(world, random);
  repeat(world, random, random.pick([2, 4]) * MINUTE_MS, () => load.shift());
  if (random.chance(0.6)) repeat(world, random, 6 * MINUTE_MS, () => load.strike(forAWhile));
}

function scheduleOddObjects(world: World, random: Random): void {
  const endsAtMs = world.clock.nowMs() + FAULTY_MS;
  if (!random.chance(ODD_OBJECTS_CHANCE)) return;
  repeat(world, random, random.pick([1, 4]) * MINUTE_MS, () => strikeWithOddObject(world, random, endsAtMs));
}

/** Half of the seeds have reads that fail for long, and half have items damaged. */
function scheduleLastingFaults(world: World, random: Random): void {
  const endsAtMs = world.clock.nowMs() + FAULTY_MS;
  if (random.chance(0.5)) repeat(world, random, 10 * MINUTE_MS, () => failReads(world, random, endsAtMs));
  if (random.chance(0.5))
    repeat(world, random, 5 * MINUTE_MS, () => world.clock.holdFor(damageAnItem(world, random, endsAtMs)));
}

/** A programming error always fails the seed. Once the faults have stopped, any error does. */
function watchForErrors(world: World, calmFromMs: number): string[] {
  const errors: string[] = [];
  world.autoscaler.listen({
    ended({ id, ending, error, startedAtMs }) {
      const isMistake = hasErrorName(error, /^(TypeError|RangeError)$/);
      if (!isMistake && (ending === 'returned' || startedAtMs < calmFromMs)) return;
      errors.push(`${id} ${ending}: ${error instanceof Error ? error.stack : ''}`);
    },
  });
  return errors;
}

/** Half an hour of changing load and faults, and then calm. The seed decides everything. */
export async function runSeed(seed: number): Promise<SeedResult> {
  const world = build(seed);
  const loadRandom = new Random(seed, 'load');
  const load = new Load(world, loadRandom);
  repeat(world, loadRandom, loadRandom.pick([1, 2, 3]) * MINUTE_MS, () => load.shift());
  if (hasDevices(seed)) scheduleDevices(world, new Random(seed, 'devices'));
  scheduleMishaps(world, load, new Random(seed, 'mishaps'));
  scheduleOddObjects(world, new Random(seed, 'odd objects'));
  scheduleLastingFaults(world, new Random(seed, 'lasting faults'));
  const stopCallFaults = world.gate.intercept(randomCallFaults(new Random(seed, 'calls')));
  const calmFromMs = world.clock.nowMs() + FAULTY_MS + RECOVERY_MS;
  const errors = watchForErrors(world, calmFromMs);
  try {
    await world.run(FAULTY_MS);
    stopCallFaults();
    world.trace.note('The faults stop');
    const stillMs = new Random(seed, 'rest').chance(LONG_STILLNESS_CHANCE) ? LONG_STILLNESS_MS : 0;
    await world.expectToSettle(SETTLING_LIMIT_MS + stillMs, stillMs);
  } catch (error) {
    return { world, failure: world.referee.violations[0] ?? (error instanceof Error ? error.stack : String(error)) };
  }
  const failed = world.lines('action-failed').find(({ atMs }) => atMs > calmFromMs);
  return { world, failure: errors[0] ?? (failed && `An action failed with no fault: ${failed.message}`) };
}
