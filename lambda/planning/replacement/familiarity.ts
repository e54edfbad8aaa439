import { MINUTE_MS } from '../../model/time.js';
import type { Survey } from '../survey/survey.js';

const WATCHING_MS = 10 * MINUTE_MS;
const CALM_MS = 20 * MINUTE_MS;

/** Bets on what the load will do next wait until it has been watched for a while. A plan from files makes none. */
export function mayLookAhead({ settings, groups, nowMs }: Survey): boolean {
  return (
    settings.consolidation === 'replace' && groups.some(({ memory }) => nowMs - memory.firstSeenAtMs > WATCHING_MS)
  );
}

/** While a cluster grows, the room that a swap would save is about to be needed. */
export function isCalm({ groups, nowMs }: Survey): boolean {
  return groups.every(({ memory }) => nowMs - (memory.scaledUpAtMs ?? 0) >= CALM_MS);
}
