import { finding } from '../../model/finding.js';
import type { Blocker } from '../../model/plan.js';
import { needsEviction, podKey, type Pod } from '../../model/pod.js';
import { MINUTE_MS } from '../../model/time.js';
import { WAITS_FOR_COMPLETION } from '../scale-down/rules/annotation.js';
import { SAFE_TO_EVICT } from '../scale-down/rules/rule.js';
import type { Survey } from '../survey/survey.js';
import type { Member } from '../survey/views.js';
import { mayLookAhead } from './familiarity.js';

const CHEAP_TO_REPEAT_MS = 15 * MINUTE_MS;

const JOB_IN_PROGRESS = finding(
  WAITS_FOR_COMPLETION,
  'It is a Job under way, and would start again from nothing.',
  `Wait for the pod to finish, or annotate it ${SAFE_TO_EVICT}: "true".`,
);

export function isJob({ controller }: Pod): boolean {
  return controller?.kind === 'Job';
}

/** Paying for a Job's work twice costs more than taking its node early saves. */
export function jobsWorthFinishing(survey: Survey, { pods, isReady }: Member): Blocker[] {
  if (!isReady || !mayLookAhead(survey)) return [];
  return pods
    .filter((pod) => isJob(pod) && needsEviction(pod) && pod.safeToEvict === undefined)
    .filter(({ createdAtMs }) => survey.nowMs - createdAtMs > CHEAP_TO_REPEAT_MS)
    .map((pod) => ({ pod: podKey(pod), ...JOB_IN_PROGRESS }));
}
