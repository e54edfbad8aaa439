import { failureOf } from '../errors.js';

/** Falls back on the last value that `load` gave. Only when there is none does a failure throw, under the read's name. */
export function keepingLastGood<Value>(operation: string, load: () => Promise<Value>): () => Promise<Value> {
  let last: Value | undefined;
  return async () => {
    try {
      return (last = await load());
    } catch (error) {
      if (last === undefined) throw new Error(failureOf(operation, error), { cause: error });
      return last;
    }
  };
}
