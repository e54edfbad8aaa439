import { HARD_TAINT, hasTaint, instanceIdOf } from '../cluster/facts.js';
import type { NodeObject } from '../cluster/objects.js';
import { keyIn } from '../cluster/routes.js';
import type { KubernetesInput } from '../runtime/gated-kubernetes.js';
import type { Moment } from './history.js';
import { beforeCall, onTermination, type Watch } from './watch.js';

const INTERRUPTIONS = new Set(['spot-interruption', 'maintenance', 'lifecycle-hook']);

/** P7: a removal is either cancelled or carried out, and the record says which. */
export function watchExclusion({ world, history, deadlines, report }: Watch): void {
  const { records, gate } = world;
  const { store } = world.cluster;
  /** Removal ids, by instance id. */
  const terminated = new Map<string, string | undefined>();
  const cancelledAt = new Map<string, Moment>();

  onTermination(world, ({ id }, { run }) => {
    terminated.set(id, records.ofInstance(id)?.removalId);
    const phase = records.ofInstance(id)?.phase ?? 'missing';
    if (phase !== 'terminating') report('P7', `${run.id} terminated ${id}, whose record is ${phase}`);
  });
  world.account.on('instance-stopped', ({ id, lifecycleState }) => {
    // The instance has gone to a warm pool instead, and its Node will be needed again.
    if (lifecycleState === 'Warmed:Pending') terminated.delete(id);
  });
  records.onChange(({ before, after: { instanceId, removalId, phase, healthEvents }, call: { run } }) => {
    if (phase !== 'cancelling' && phase !== 'cancelled') {
      cancelledAt.delete(instanceId);
      return;
    }
    const instance = world.account.instance(instanceId);
    const isInterruption = before?.removalId === removalId && INTERRUPTIONS.has(before.cause);
    // While maintenance is far off its drain may be undone, if it goes back into the queue and is not closed.
    const isPutOff =
      phase === 'cancelling' && before?.cause === 'maintenance' && instance && !deadlines.isDue(instance);
    // The drain is over and the instance is back from a warm pool. Its notice is on its way into the queue.
    const isRequeued = before?.phase === 'done' && phase === 'cancelling' && healthEvents !== undefined;
    const isDropped =
      !isRequeued &&
      before?.phase !== 'cancelled' &&
      before?.phase !== phase &&
      !isPutOff &&
      !(before?.cancellation && before.cause !== 'maintenance');
    if (
      run.kind !== 'operator' &&
      isInterruption &&
      isDropped &&
      instance &&
      deadlines.isKnownToBeComing(instance, before.cause)
    ) {
      report('P7', `${run.id} cancelled the drain of ${instanceId}, which AWS is taking`);
    }
    if (cancelledAt.has(instanceId)) return;
    cancelledAt.set(instanceId, history.now());
    // A notice that is recorded after the termination has begun no removal, so none is undone.
    const isLateNotice = before?.phase === 'queued' && removalId !== terminated.get(instanceId);
    if (terminated.has(instanceId) && !isLateNotice)
      report('P7', `${run.id} cancelled the removal of ${instanceId}, which was terminated`);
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

/** P7: a removal that is `queued`, or `waiting` for its replacement, leaves its node and its pods alone. */
export function watchUnstarted({ world, history, report }: Watch): void {
  const { records, gate } = world;
  const { store } = world.cluster;
  const unstartedSince = new Map<string, Moment>();
  records.onChange(({ after: { instanceId, phase } }) => {
    if (phase !== 'queued' && phase !== 'waiting') unstartedSince.delete(instanceId);
    else if (!unstartedSince.has(instanceId)) unstartedSince.set(instanceId, history.now());
  });
  const check = (node: NodeObject | undefined, deed: string): void => {
    if (node === undefined || gate.current === undefined) return;
    const { run } = gate.current;
    if ((unstartedSince.get(instanceIdOf(node)) ?? Infinity) > history.startOf(run)) return;
    const phase = records.ofInstance(instanceIdOf(node))?.phase;
    report('P7', `${run.id} ${deed} ${node.metadata.name}, whose removal is only ${phase}`);
  };
  store.nodes.onChange(({ before, after }) => {
    if (!hasTaint(before, HARD_TAINT) && hasTaint(after, HARD_TAINT)) check(after, 'tainted');
  });
  store.pods.onChange(({ before }) => {
    check(store.nodes.get(before?.spec.nodeName), `evicted ${before?.metadata.name} from`);
  });
}
