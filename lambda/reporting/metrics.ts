import type { Plan, PodOutcome } from '../model/plan.js';
import type { Snapshot } from '../model/snapshot.js';
import type { IterationMetrics } from '../ports/audit.js';
import { isTroubled } from './troubles.js';

/** These pods are meant to wait, so they raise no alarm. */
const UNSERVED: readonly PodOutcome[] = ['gated', 'expendable', 'ignored'];

export function metricsOf(plan: Plan, { records }: Snapshot, isSuccessful: boolean, nowMs: number): IterationMetrics {
  const waiting = plan.pods.filter(({ outcome }) => !UNSERVED.includes(outcome));
  return {
    SuccessfulIterations: Number(isSuccessful),
    LongestPendingSeconds: waiting.reduce((longest, { pendingSeconds }) => Math.max(longest, pendingSeconds), 0),
    TroubledDrains: records.filter((record) => isTroubled(record, nowMs)).length,
    LaunchFailures: plan.groups.filter(({ backoff }) => backoff !== undefined).length,
  };
}
