import { Command, InvalidArgumentError } from 'commander';
import { SECOND_MS } from '../../lambda/model/time.js';
import type { World } from '../world.js';
import { runSeed } from './seed.js';

function wholeNumber(text: string): number {
  if (!/^[1-9]\d{0,14}$/.test(text)) throw new InvalidArgumentError('Give a whole number from 1.');
  return Number(text);
}

/** What happened is printed too, since a soak in which nothing happens proves nothing. */
function countHappenings(counts: Map<string, number>, world: World): void {
  const names = [
    ...world.log
      .filter(({ event }) => /^scale-up|withdrawn|evicted|resumed|stand-down/.test(event))
      .map(({ event }) => event),
    ...world.records.all().map(({ cause, phase }) => `drain ${phase}: ${cause}`),
  ];
  for (const name of names) counts.set(name, (counts.get(name) ?? 0) + 1);
}

const { seeds, firstSeed, trace } = new Command('npm run soak --')
  .description('Runs Ebbtide in random worlds with random faults, and checks its promises.')
  .option('--seeds <count>', 'how many seeds to run', wholeNumber, 100)
  .option('--first-seed <seed>', 'where to start', wholeNumber, 1)
  .option('--trace', 'print everything that happens')
  .parse()
  .opts<{ seeds: number; firstSeed: number; trace?: boolean }>();

const startedAtMs = performance.now();
const counts = new Map<string, number>();
let failures = 0;
for (let seed = firstSeed; seed < firstSeed + seeds; seed++) {
  const { world, failure } = await runSeed(seed);
  countHappenings(counts, world);
  if (trace) console.log(world.trace.format());
  if (failure === undefined) continue;
  failures++;
  console.log(`Seed ${seed} failed: ${failure}\n  Replay: npm run soak -- --seeds=1 --first-seed=${seed} --trace`);
}
for (const name of [...counts.keys()].sort()) console.log(`${String(counts.get(name)).padStart(8)}  ${name}`);
const seconds = ((performance.now() - startedAtMs) / SECOND_MS).toFixed(1);
console.log(`${seeds - failures} of ${seeds} seeds passed in ${seconds} s.`);
if (failures > 0) process.exitCode = 1;
