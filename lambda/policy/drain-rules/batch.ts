import type { Settings } from '../../config/settings.js';
import { finding } from '../../model/finding.js';
import { isBatch, type Pod } from '../../model/pod.js';
import { SAFE_TO_EVICT } from '../../model/well-known.js';
import { WAITS_FOR_COMPLETION } from './annotation.js';
import { isExpendable, type DrainTerms, type Rule } from './rule.js';

const WORK_IN_PROGRESS = finding(
  WAITS_FOR_COMPLETION,
  'It is a batch pod, and its work would be lost.',
  `Wait for the pod to finish, or annotate it ${SAFE_TO_EVICT}: "true".`,
);

/** Such a pod is never evicted, and so needs no room. Only AWS's deadline overrides this. */
export function isLeftToFinish(pod: Pod, settings: Settings, { consent, isDead }: DrainTerms): boolean {
  if (isDead) return false;
  if (pod.safeToEvict === 'on-completion') return true;
  return isBatch(pod) && pod.safeToEvict !== 'true' && !isExpendable(pod, settings) && !consent?.disrupts;
}

export const batchRule: Rule = () => WORK_IN_PROGRESS;
