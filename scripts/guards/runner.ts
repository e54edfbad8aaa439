import { TestRunner, type RunnerTask, type RunnerTestCase } from 'vitest';
import { Switches } from './switches.js';

/** What a test does with no guard disabled. */
export interface Baseline {
  readonly cpuMs: number;
  readonly passes: number;
  readonly decisiveIds: readonly number[];
}

/** The mutants to try on one test. */
export interface Trial {
  readonly ids: readonly number[];
  readonly maxPasses: number;
}

declare module 'vitest' {
  interface ProvidedContext {
    /** By the id of the test. Without trials, every test's baseline is recorded. */
    trials: Record<string, Trial> | undefined;
  }
  interface TaskMeta {
    baseline?: Baseline;
    caughtIds?: number[];
  }
}

const switches = new Switches();
Object.assign(globalThis, { guardSwitches: switches });
const caughtIds = new Set<number>();

async function record(run: () => unknown): Promise<Baseline> {
  const before = process.cpuUsage();
  const decisiveIds = switches.record();
  await run();
  const { user, system } = process.cpuUsage(before);
  return { cpuMs: (user + system) / 1000, passes: switches.passes, decisiveIds: [...decisiveIds] };
}

async function findCaught(run: () => unknown, { ids, maxPasses }: Trial): Promise<number[]> {
  const failedIds: number[] = [];
  for (const id of ids.filter((each) => !caughtIds.has(each))) {
    switches.disable(id, maxPasses);
    try {
      await run();
    } catch {
      failedIds.push(id);
    }
  }
  switches.disable(undefined);
  // A test that cannot be repeated fails here too, and then catches nothing.
  if (failedIds.length > 0) await run();
  for (const id of failedIds) caughtIds.add(id);
  return failedIds;
}

/** Runs in vitest's worker, and repeats a test once for each of its mutants. */
export default class MutantRunner extends TestRunner {
  private readonly trials = this.injectValue('trials') as Record<string, Trial> | undefined;

  override onBeforeRunTask(test: RunnerTask): Promise<void> {
    if (this.trials && !this.trials[test.id]) test.mode = 'skip';
    return super.onBeforeRunTask(test);
  }

  async runTask(test: RunnerTestCase): Promise<void> {
    const run = TestRunner.getTestFn(test);
    const trial = this.trials?.[test.id];
    if (trial) test.meta.caughtIds = await findCaught(run, trial);
    else test.meta.baseline = await record(run);
  }
}
