import { isInterruption } from '../../lambda/model/causes.js';
import type { DeletionRecord } from '../../lambda/model/record.js';
import { HARD_TAINT, hasTaint, instanceIdOf } from '../cluster/facts.js';
import { keyIn } from '../cluster/routes.js';
import type { KubernetesInput } from '../runtime/gated-kubernetes.js';
import type { Moment } from './history.js';
import { beforeCall, onTermination, type Watch } from './watch.js';

/** An instance can outlive its maintenance, which may be only a reboot. */
function isBeingReclaimed({ cause, reclaimAtMs = Infinity }: DeletionRecord, nowMs: number): boolean {
  return cause === 'maintenance' ? nowMs <= reclaimAtMs : isInterruption(cause);
}

/** P7: a removal is either cancelled or carried out, and the record says which. */
export function watchExclusion({ world, history, report }: Watch): void {
  const { records, gate } = world;
  const { store } = world.cluster;
  const terminated = new Set<string>();
  const cancelledAt = new Map<string, Moment>();

  onTermination(world, ({ id }, { run }) => {
    terminated.add(id);
    const phase = records.ofInstance(id)?.phase ?? 'missing';
    if (phase !== 'terminating') report('P7', `${run.id} terminated ${id}, whose record is ${phase}`);
  });
  records.onChange(({ before, after: { instanceId, removalId, phase }, call: { run } }) => {
    if (phase !== 'cancelling' && phase !== 'cancelled') {
      cancelledAt.delete(instanceId);
      return;
    }
    if (cancelledAt.has(instanceId)) return;
    cancelledAt.set(instanceId, history.now());
    if (terminated.has(instanceId))
      report('P7', `${run.id} cancelled the removal of ${instanceId}, which was terminated`);
    if (run.kind !== 'operator' && before?.removalId === removalId && isBeingReclaimed(before, world.clock.nowMs())) {
      report('P7', `${run.id} cancelled the drain of ${instanceId}, which AWS is taking`);
    }
  });
  store.nodes.onChange(({ before, after }) => {
    if (!gate.current || !after || !hasTaint(before, HARD_TAINT) || hasTaint(after, HARD_TAINT)) return;
    if (records.ofInstance(instanceIdOf(after))?.phase !== 'terminating' && !terminated.has(instanceIdOf(after)))
      return;
    report('P7', `${gate.current.run.id} reopened ${after.metadata.name}, which is being terminated`);
  });
  beforeCall(world, 'evict pods', ({ input, run, subject }) => {
    const node = store.nodes.get(store.pods.get(keyIn((input as KubernetesInput).route))?.spec.nodeName);
    if (node === undefined || (cancelledAt.get(instanceIdOf(node)) ?? Infinity) > history.startOf(run)) return;
    report('P7', `${run.id} evicted ${subject} for a drain that was cancelled before it started`);
  });
}
