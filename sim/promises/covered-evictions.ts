import { isAlive, isDaemon } from '../cluster/facts.js';
import type { PodObject } from '../cluster/objects.js';
import type { Run } from '../runtime/call.js';
import type { WorldView } from '../world-view.js';
import type { Watch } from './watch.js';

export function isExpendable({ autoscaler }: WorldView, pod: PodObject): boolean {
  return pod.spec.priority < autoscaler.settings.expendablePodsPriorityCutoff;
}

/** P12 to P14 give way to AWS's deadline and to `drain --disrupt`, and leave out expendable pods and dead nodes. */
export function isCovered({ world, deadlines }: Watch, pod: PodObject): boolean {
  const node = world.cluster.store.nodes.get(pod.spec.nodeName);
  const instance = node && world.machines.instanceOf(node);
  if (instance === undefined || isDaemon(pod) || isExpendable(world, pod)) return false;
  const isWaived = world.records.ofInstance(instance.id)?.consent?.disrupts === true;
  return (
    world.cluster.kubelets.isRunning(node) &&
    !deadlines.isNearFor(instance, pod.spec.terminationGracePeriodSeconds) &&
    !isWaived
  );
}

/** Runs `check` just after each eviction that P12 to P14 cover, whatever its cause, with the pod as it was before. */
export function onCoveredEviction(watch: Watch, check: (pod: PodObject, run: Run) => void): void {
  const { cluster, gate } = watch.world;
  cluster.store.pods.onChange(({ before }) => {
    if (gate.current?.operation !== 'evict pods' || before === undefined || !isAlive(before)) return;
    if (isCovered(watch, before)) check(before, gate.current.run);
  });
}
