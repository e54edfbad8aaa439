import type { Eviction } from '../cluster/eviction.js';
import { isFinished } from '../cluster/facts.js';
import { keyIn } from '../cluster/routes.js';
import type { KubernetesInput } from '../runtime/gated-kubernetes.js';
import { beforeCall, type Watch } from './watch.js';

/** P2: grace is shortened only by the operator's cap, or because AWS is about to take the instance. */
export function watchGrace({ world, deadlines, report }: Watch): void {
  const { store } = world.cluster;
  beforeCall(world, 'evict pods', ({ input, run }) => {
    const { route, body } = input as KubernetesInput;
    const givenSeconds = (body as Eviction).deleteOptions?.gracePeriodSeconds ?? Infinity;
    const pod = store.pods.get(keyIn(route));
    const node = store.nodes.get(pod?.spec.nodeName);
    const instance = node && world.machines.instanceOf(node);
    if (pod === undefined || isFinished(pod) || (instance && deadlines.isNear(instance))) return;
    const capSeconds = world.autoscaler.settings.maxGracefulTerminationSeconds ?? Infinity;
    const dueSeconds = Math.min(pod.spec.terminationGracePeriodSeconds, capSeconds);
    if (givenSeconds < dueSeconds)
      report('P2', `${run.id} gave ${pod.metadata.name} ${givenSeconds} s of its ${dueSeconds} s`);
  });
}

/** P3: the embedded Eviction API enforces budgets, so it is enough that pods and budgets are touched in no other way. */
export function watchBudgets({ world, report }: Watch): void {
  world.gate.observe({
    arriving({ isWrite, operation, subject, run }) {
      if (!isWrite || operation === 'evict pods' || !/ (pods|poddisruptionbudgets)$/.test(operation)) return;
      report('P3', `${run.id} went round the Eviction API: ${operation} ${subject}`);
    },
  });
}
