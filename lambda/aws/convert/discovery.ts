import type { AutoScalingGroup } from '@aws-sdk/client-auto-scaling';
import type { Settings } from '../../config/settings.js';
import type { Labels } from '../../model/selector.js';
import { tagsOf } from './group-state.js';

export type DiscoverySettings = Pick<Settings, 'discovery' | 'explicitGroups'>;

/** The last part is `enabled` or a cluster's name. */
const CUSTOMARY_DISCOVERY_TAG = /^k8s\.io\/cluster-autoscaler\/[^/]+$/;

function isFalse(value: string): boolean {
  return value.toLowerCase() === 'false';
}

function hasTag(tags: Labels, { key, value }: Settings['discovery'][number][number]): boolean {
  const actual = Object.hasOwn(tags, key) ? tags[key] : undefined;
  return actual !== undefined && (value === undefined ? !isFalse(actual) : actual === value);
}

export function selectsEverything({ discovery, explicitGroups }: DiscoverySettings): boolean {
  return discovery.length === 0 && explicitGroups.length === 0;
}

export function isDiscovered(group: AutoScalingGroup, settings: DiscoverySettings): boolean {
  if (group.Status === 'Delete in progress') return false;
  if (settings.explicitGroups.some(({ name }) => name === group.AutoScalingGroupName)) return true;
  const tags = tagsOf(group);
  if (selectsEverything(settings)) {
    return !Object.entries(tags).some(([key, value]) => CUSTOMARY_DISCOVERY_TAG.test(key) && isFalse(value));
  }
  return settings.discovery.some((wanted) => wanted.every((tag) => hasTag(tags, tag)));
}

/** Sorted by name, so that the order of files and pages does not matter. If a group is repeated, the last one wins. */
export function discoveredAmong(groups: readonly AutoScalingGroup[], settings: DiscoverySettings): AutoScalingGroup[] {
  const byName = new Map(groups.map((group) => [group.AutoScalingGroupName ?? '', group]));
  return [...byName]
    .sort(([first], [second]) => (first < second ? -1 : 1))
    .flatMap(([, group]) => (isDiscovered(group, settings) ? [group] : []));
}
