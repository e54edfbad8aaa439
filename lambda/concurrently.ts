import pMap from 'p-map';

/**
 * Fails with the first error, but only once nothing is running. Lambda freezes what an invocation leaves behind, and
 * it would go on in a later one, on what it knew then.
 */
export function concurrently<Item, Result>(
  items: readonly Item[],
  concurrency: number,
  work: (item: Item) => Promise<Result>,
): Promise<Result[]> {
  return pMap(items, work, { concurrency, stopOnError: false }).catch((error: AggregateError) => {
    throw error.errors[0];
  });
}
