import { isoTime, SECOND_MS } from '../../lambda/model/time.js';
import { budgetsOver, refreshBudget } from './budgets.js';
import { isAlive, isDeleting, isFinished, isReady } from './facts.js';
import { failure, withMetadata, type BudgetObject, type PodObject, type Reply } from './objects.js';
import type { ObjectStore } from './store.js';

export interface Eviction {
  readonly deleteOptions?: {
    readonly gracePeriodSeconds?: number;
    readonly preconditions?: { readonly uid?: string };
  };
}

/** Starts a pod's grace period, or shortens one that is running. A pod with nothing to stop goes at once. */
export function deletePod(store: ObjectStore, pod: PodObject, requestedGraceSeconds?: number): void {
  if (pod.spec.nodeName === undefined || isFinished(pod)) {
    store.pods.remove(pod);
    return;
  }
  const { deletionTimestamp, deletionGracePeriodSeconds: runningSeconds = 0 } = pod.metadata;
  if (isDeleting(pod) && (requestedGraceSeconds ?? Infinity) >= runningSeconds) return;
  const graceSeconds = requestedGraceSeconds ?? pod.spec.terminationGracePeriodSeconds;
  const startedAtMs =
    deletionTimestamp === undefined ? store.clock.nowMs() : Date.parse(deletionTimestamp) - runningSeconds * SECOND_MS;
  store.pods.put(
    withMetadata(pod, {
      deletionTimestamp: isoTime(startedAtMs + graceSeconds * SECOND_MS),
      deletionGracePeriodSeconds: graceSeconds,
    }),
  );
}

export function evict(store: ObjectStore, podKey: string, { deleteOptions }: Eviction): Reply {
  const pod = store.pods.get(podKey);
  if (pod === undefined) return failure(404, 'NotFound', `pods "${podKey}" not found`);
  const uid = deleteOptions?.preconditions?.uid;
  if (uid !== undefined && uid !== pod.metadata.uid) return failure(409, 'Conflict', 'Precondition failed: UID');
  const budgets = isAlive(pod) && pod.status.phase !== 'Pending' ? budgetsOver(store, pod) : [];
  if (budgets.length > 1) {
    return failure(
      500,
      '',
      'This pod has more than one PodDisruptionBudget, which the eviction subresource does not support.',
    );
  }
  const refusing = budgets.map((budget) => refreshBudget(store, budget)).find((budget) => !allows(budget, pod));
  if (refusing !== undefined) return refusal(refusing);
  deletePod(store, pod, deleteOptions?.gracePeriodSeconds);
  for (const budget of budgets) refreshBudget(store, store.poddisruptionbudgets.refresh(budget) ?? budget);
  return { status: 201, body: { kind: 'Status', status: 'Success', code: 201 } };
}

function allows({ status }: BudgetObject, pod: PodObject): boolean {
  if (!isReady(pod) && status.desiredHealthy > 0 && status.currentHealthy >= status.desiredHealthy) return true;
  return status.disruptionsAllowed > 0;
}

function refusal({ metadata, status }: BudgetObject): Reply {
  const message = `The disruption budget ${metadata.name} needs ${status.desiredHealthy} healthy pods and has ${status.currentHealthy} currently`;
  return failure(429, 'TooManyRequests', "Cannot evict pod as it would violate the pod's disruption budget.", {
    causes: [{ reason: 'DisruptionBudget', message }],
  });
}
