import { isBatch, isSafeToEvict } from '../cluster/facts.js';
import { onCoveredEviction } from './covered-evictions.js';
import type { Watch } from './watch.js';

/** P14: a batch pod is left to finish. P1 sees to it that its instance is not terminated meanwhile. */
export function watchBatchPods(watch: Watch): void {
  onCoveredEviction(watch, (pod, run) => {
    if (isBatch(pod) && !isSafeToEvict(pod))
      watch.report('P14', `${run.id} threw away the work of ${pod.metadata.name}`);
  });
}
