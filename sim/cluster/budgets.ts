import { debounced } from '../virtual-clock.js';
import { isServing } from './facts.js';
import { hasLabels, type BudgetObject, type PodObject } from './objects.js';
import type { ObjectStore } from './store.js';

const SYNC_DELAY_MS = 200;

export function budgetsOver(store: ObjectStore, pod: PodObject): BudgetObject[] {
  return store.poddisruptionbudgets
    .all()
    .filter((budget) => hasLabels(pod.metadata.labels, budget.spec.selector.matchLabels));
}

export function refreshBudget(store: ObjectStore, budget: BudgetObject): BudgetObject {
  const desiredHealthy = budget.spec.minAvailable;
  const pods = store.podsOf(budget.spec.selector.matchLabels.app ?? '');
  const currentHealthy = pods.filter(isServing).length;
  if (currentHealthy === budget.status.currentHealthy && desiredHealthy === budget.status.desiredHealthy) return budget;
  const disruptionsAllowed = Math.max(0, currentHealthy - desiredHealthy);
  const status = { observedGeneration: 1, currentHealthy, desiredHealthy, disruptionsAllowed };
  return store.poddisruptionbudgets.put({ ...budget, status });
}

/** Creates or changes the budget of a workload. */
export function setBudget(store: ObjectStore, app: string, minAvailable: number): void {
  refreshBudget(store, {
    metadata: { name: app, namespace: 'default', generation: 1 },
    spec: { selector: { matchLabels: { app } }, minAvailable },
    status: { observedGeneration: 0, currentHealthy: -1, desiredHealthy: -1, disruptionsAllowed: 0 },
  });
}

export function runDisruptionController(store: ObjectStore): void {
  store.pods.onChange(
    debounced(store.clock, SYNC_DELAY_MS, () => {
      for (const budget of store.poddisruptionbudgets.all()) refreshBudget(store, budget);
    }),
  );
}
