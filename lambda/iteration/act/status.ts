import { describeError } from '../../errors.js';
import type { Plan } from '../../model/plan.js';
import { MINUTE_MS, SECOND_MS } from '../../model/time.js';
import type { ChangeLog } from '../../reporting/change-log.js';
import { statusConfigMapOf } from '../../reporting/status-config-map.js';
import type { Actor } from './actor.js';

const WRITE_TIME_MS = 10 * SECOND_MS;

/** Written when it changes, and once a minute for the monitors that watch its age. */
export async function writeStatus(
  { context, observation, nowMs }: Actor,
  plan: Plan,
  changes: ChangeLog,
): Promise<void> {
  const { settings, cluster, reporter, timeLeftMs } = context;
  if (!settings.writeStatusConfigMap) return;
  const { hasChanged, render } = statusConfigMapOf(plan, changes, nowMs);
  const minuteOf = (atMs = 0): number => Math.floor(atMs / MINUTE_MS);
  const isDue = hasChanged || minuteOf(nowMs) !== minuteOf(observation.snapshot.lastPlannedAtMs);
  if (!isDue || timeLeftMs() < WRITE_TIME_MS) return;
  const { data, annotations } = render();
  await cluster.writeConfigMap(settings.statusConfigMapName, data, annotations).catch((error: unknown) => {
    const message = `The status ConfigMap was not written. ${describeError(error)}`;
    reporter.log({ event: 'notice', level: 'warning', reason: 'ReportFailed', message });
  });
}
