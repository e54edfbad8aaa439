import { resolve } from 'node:path';
import { fileURLToPath } from 'node:url';
import { createVitest, type TestCase, type TestSpecification, type Vitest } from 'vitest/node';
import type { Mutant } from './find.js';
import { instrument } from './instrument.js';
import type { Baseline, Trial } from './runner.js';

export interface RecordedTest extends Baseline {
  readonly id: string;
  readonly name: string;
  readonly file: string;
}

/** The project's tests, on one core, over source that is instrumented as it is loaded. */
export class Suite {
  private constructor(
    private readonly vitest: Vitest,
    private readonly files: TestSpecification[],
  ) {}

  static async open(mutants: readonly Mutant[], filters: string[]): Promise<Suite> {
    const sourceFiles = [...new Set(mutants.map(({ node }) => node.getSourceFile()))];
    const sources = new Map(sourceFiles.map((file) => [resolve(file.fileName), instrument(file, mutants)]));
    const runner = fileURLToPath(import.meta.resolve('./runner.js'));
    const vitest = await createVitest(
      'test',
      { watch: false, maxWorkers: 1, runner, reporters: [{}], silent: true, cache: false },
      { plugins: [{ name: 'guards', enforce: 'pre', load: (path) => sources.get(path) }] },
    );
    await vitest.standalone();
    return new Suite(vitest, await vitest.globTestSpecifications(filters));
  }

  /** Runs every test once. One that fails is reported, and not used. */
  async record(): Promise<RecordedTest[]> {
    return (await this.run(this.files, undefined)).flatMap((test) => {
      const { baseline } = test.meta();
      const { id, fullName, module } = test;
      return baseline
        ? { ...baseline, id, name: `${module.relativeModuleId} > ${fullName}`, file: module.moduleId }
        : [];
    });
  }

  /** Returns the mutants that were caught, each with the name of the test that failed. */
  async try(trials: ReadonlyMap<RecordedTest, Trial>): Promise<Map<number, string>> {
    const tests = [...trials.keys()];
    const files = this.files.filter(({ moduleId }) => tests.some(({ file }) => file === moduleId));
    const results = await this.run(files, Object.fromEntries([...trials].map(([{ id }, trial]) => [id, trial])));
    const names = new Map(tests.map(({ id, name }) => [id, name]));
    return new Map(
      results.flatMap((test) => (test.meta().caughtIds ?? []).map((id) => [id, names.get(test.id) ?? ''])),
    );
  }

  close(): Promise<void> {
    return this.vitest.close();
  }

  private async run(files: TestSpecification[], trials: Record<string, Trial> | undefined): Promise<TestCase[]> {
    this.vitest.provide('trials', trials);
    const { testModules } = await this.vitest.runTestSpecifications(files);
    const modules = testModules.filter((module) => files.some(({ moduleId }) => moduleId === module.moduleId));
    const [broken] = modules.flatMap((module) => module.errors());
    if (broken) throw new Error(`A test file could not be loaded. ${broken.message}`);
    const tests = modules.flatMap((module) => [...module.children.allTests()]);
    for (const test of tests) {
      const [error] = test.result().errors ?? [];
      if (error)
        console.warn(`Not used, as it fails with no guard disabled: ${test.fullName}: ${error.message.split('\n')[0]}`);
    }
    return tests;
  }
}
