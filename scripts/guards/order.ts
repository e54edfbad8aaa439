import { groupBy, sumBy } from '../../lambda/model/collections.js';
import type { Mutant } from './find.js';
import type { RecordedTest } from './suite.js';

/**
 * For each mutant, the tests in which it would change a decision, best first. A test is the better the cheaper it is, and
 * the more it does near the guard that few other tests do: it was then probably written for that code.
 */
export function orderTests(mutants: readonly Mutant[], tests: readonly RecordedTest[]): RecordedTest[][] {
  const decisions = tests.flatMap((test) => test.decisiveIds.map((id) => ({ test, id })));
  const byMutant = groupBy(decisions, ({ id }) => id);
  return mutants.map(({ node, line }, id) => {
    const file = node.getSourceFile();
    const weights = mutants.map((other, otherId) =>
      other.node.getSourceFile() === file
        ? 1 / (1 + Math.abs(other.line - line)) / (byMutant.get(otherId)?.length ?? 1)
        : 0,
    );
    return (byMutant.get(id) ?? [])
      .map(({ test }) => ({ test, merit: sumBy(test.decisiveIds, (each) => weights[each] ?? 0) / test.cpuMs }))
      .sort((a, b) => b.merit - a.merit)
      .map(({ test }) => test);
  });
}
