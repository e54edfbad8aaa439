import { FIELDS } from '../config/schema/schema.js';
import type { AdaptiveTimer, Settings } from '../config/settings.js';

/** Whether Ebbtide may shorten the timer. Settings that an earlier release stored tell what was set only by its value. */
export function isAdaptive(settings: Settings, timer: AdaptiveTimer): boolean {
  const { type, default: text = '' } = FIELDS[timer];
  return (
    settings.consolidation === 'replace' && !settings.setTimers?.includes(timer) && settings[timer] === type.read(text)
  );
}
