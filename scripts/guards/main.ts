import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { setPriority } from 'node:os';
import { Command } from 'commander';
import ts from 'typescript';
import { SECOND_MS } from '../../lambda/model/time.js';
import { findMutants } from './find.js';
import { orderTests } from './order.js';
import type { Trial } from './runner.js';
import { Suite, type RecordedTest } from './suite.js';

/** For each mutant's key, the test that caught it. */
const RESULTS_FILE = '.guards.json';
const NICENESS = 10;
const FIRST_ROUND_CPU_MS = 100;

const command = new Command('npm run guards --')
  .description('Disables one guard at a time, and lists those that no test misses.')
  .argument('<paths...>', 'source files or folders')
  .option('--tests <filters...>', 'use only the test files whose paths contain one of these', [])
  .option('--survivors', 'skip what an earlier run caught', false)
  .option('--seconds <seconds>', 'the most CPU time to spend on one guard', Number, 10)
  .parse();
const options = command.opts<{ tests: string[]; survivors: boolean; seconds: number }>();

const paths = command.args.flatMap((path) => (ts.sys.fileExists(path) ? path : ts.sys.readDirectory(path, ['.ts'])));
const mutants = findMutants(paths);
if (mutants.length === 0) command.error(`There is no guard in ${command.args.join(', ')}.`);
const earlier = existsSync(RESULTS_FILE) ? (JSON.parse(readFileSync(RESULTS_FILE, 'utf8')) as object) : {};
const caughtBy = new Map<string, unknown>(Object.entries(earlier));
if (!options.survivors) for (const { key } of mutants) caughtBy.delete(key);

setPriority(NICENESS);
const suite = await Suite.open(mutants, options.tests);
const testsByMutant = orderTests(mutants, await suite.record());
const searches = mutants.map(({ key, line }, id) => {
  const untried = testsByMutant[id] ?? [];
  return { id, key, line, untried, testCount: untried.length, spentMs: 0 };
});
const survivors = (): typeof searches => searches.filter(({ key }) => !caughtBy.has(key));

/** Gives each survivor its best untried tests, until it has used this much time. */
function nextTrials(limitMs: number): Map<RecordedTest, Trial> {
  const trials = new Map<RecordedTest, Trial>();
  for (const search of survivors()) {
    while (search.spentMs < limitMs) {
      const test = search.untried.shift();
      if (!test) break;
      search.spentMs += test.cpuMs;
      trials.set(test, { ids: [...(trials.get(test)?.ids ?? []), search.id], maxPasses: 30 * test.passes + 10_000 });
    }
  }
  return trials;
}

// Most mutants fail the first test that they meet, so the rounds start short.
const maxMs = options.seconds * SECOND_MS;
for (let limitMs = FIRST_ROUND_CPU_MS; limitMs < 3 * maxMs; limitMs *= 3) {
  const trials = nextTrials(Math.min(limitMs, maxMs));
  if (trials.size === 0) continue;
  console.warn(`${survivors().length} of ${mutants.length} are left. Trying ${trials.size} tests.`);
  const caught = await suite.try(trials);
  for (const { id, key } of searches) if (caught.has(id)) caughtBy.set(key, caught.get(id));
  writeFileSync(RESULTS_FILE, JSON.stringify(Object.fromEntries(caughtBy), undefined, 2));
}
await suite.close();

for (const { key, line, testCount, untried } of survivors()) {
  const evidence = testCount === 0 ? 'never decides' : `passes ${testCount - untried.length} of ${testCount} tests`;
  console.log(`${key.replace(' ', `:${line} `)}: ${evidence}`);
}
console.log(`${mutants.length - survivors().length} of ${mutants.length} were caught.`);
process.exitCode = survivors().length > 0 ? 1 : 0;
