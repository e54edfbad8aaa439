import { Cron } from 'croner';
import type { TimeWindow } from '../config/settings.js';

export function isWindowOpen(window: TimeWindow, nowMs: number): boolean {
  const opening = new Cron(window.cron, { timezone: window.timeZone }).nextRun(new Date(nowMs - window.durationMs));
  return opening !== null && opening.getTime() <= nowMs;
}
