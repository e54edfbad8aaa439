import type { Settings } from '../config/settings.js';
import type { GroupState } from '../model/group.js';

/** AWS enforces the ASG's own bounds, so `--nodes` can only narrow them. */
export function boundsOf(group: GroupState, settings: Settings): { minSize: number; maxSize: number } {
  const explicit = settings.explicitGroups.find(({ name }) => name === group.name);
  return {
    minSize: Math.max(group.minSize, explicit?.min ?? 0),
    maxSize: Math.min(group.maxSize, explicit?.max ?? Infinity),
  };
}
