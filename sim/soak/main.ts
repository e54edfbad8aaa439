import { fork } from 'node:child_process';
import { once } from 'node:events';
import { availableParallelism } from 'node:os';
import { Command, InvalidArgumentError } from 'commander';
import { SECOND_MS } from '../../lambda/model/time.js';
import type { Job, Report } from './worker.js';

function wholeNumber(text: string): number {
  if (!/^[1-9]\d{0,14}$/.test(text)) throw new InvalidArgumentError('Give a whole number from 1.');
  return Number(text);
}

const { seeds, firstSeed, jobs, trace } = new Command('npm run soak --')
  .description('Runs Ebbtide in random worlds with random faults, and checks its promises.')
  .option('--seeds <count>', 'how many seeds to run', wholeNumber, 100)
  .option('--first-seed <seed>', 'where to start', wholeNumber, 1)
  .option('--jobs <count>', 'how many to run at once', wholeNumber, availableParallelism())
  .option('--trace', 'print everything that happens', false)
  .parse()
  .opts<{ seeds: number; firstSeed: number; jobs: number; trace: boolean }>();

const counts = new Map<string, number>();
let nextSeed = firstSeed;
let failures = 0;

function take(seed: number, report: Report): void {
  for (const name of report.happenings) counts.set(name, (counts.get(name) ?? 0) + 1);
  if (trace) console.log(report.trace);
  if (report.failure === undefined) return;
  failures++;
  console.log(
    `Seed ${seed} failed: ${report.failure}\n  Replay: npm run soak -- --seeds=1 --first-seed=${seed} --trace`,
  );
}

async function keepBusy(): Promise<void> {
  const worker = fork(new URL(import.meta.resolve('./worker.js')), {
    execArgv: [...process.execArgv, '--no-warnings'],
  });
  const ended = new AbortController();
  worker.on('exit', () => ended.abort());
  while (nextSeed < firstSeed + seeds) {
    const seed = nextSeed++;
    worker.send({ seed, wantsTrace: trace } satisfies Job);
    const [report] = (await once(worker, 'message', { signal: ended.signal }).catch((cause: unknown) => {
      throw new Error(`Seed ${seed} ended its process.`, { cause });
    })) as [Report];
    take(seed, report);
  }
  worker.disconnect();
}

await Promise.all(Array.from({ length: Math.min(jobs, seeds) }, keepBusy));
for (const name of [...counts.keys()].sort()) console.log(`${String(counts.get(name)).padStart(8)}  ${name}`);
console.log(`${seeds - failures} of ${seeds} seeds passed in ${(performance.now() / SECOND_MS).toFixed(1)} s.`);
if (failures > 0) process.exitCode = 1;
