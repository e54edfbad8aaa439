import { isDeepStrictEqual } from 'node:util';
import { defaultSettings, withDefaultDiscovery } from './defaults.js';
import { ValueError, type Field, type SettingName } from './schema/field.js';
import { FIELDS } from './schema/schema.js';
import { ADAPTIVE_TIMERS, type Settings } from './settings.js';

/** One value for one setting, as a flag would spell it. */
export interface Assignment {
  readonly name: SettingName;
  readonly text: string;
  /** What the user called it: a flag or a prop. */
  readonly source: string;
}

interface Resolution {
  readonly settings: Settings;
  readonly problems: readonly string[];
}

/** Applies the assignments to `base`. A list that is assigned replaces the base's list. */
export function resolveSettings(assignments: readonly Assignment[], base = defaultSettings()): Resolution {
  const values: Partial<Record<SettingName, unknown>> = {};
  const problems: string[] = [];
  for (const { name, text, source } of assignments) {
    const field: Field = FIELDS[name];
    try {
      // An unexpanded $(NAME), copied from a manifest, would silently match no tag or group.
      if (/\$\(\w+\)/.test(text)) throw new ValueError('only Kubernetes fills in $(NAME); write its value');
      values[name] = field.type.read(text, values[name]);
    } catch (error) {
      if (!(error instanceof ValueError)) throw error;
      problems.push(`${source} ${JSON.stringify(text)}: ${error.message}`);
    }
  }
  const setTimers = ADAPTIVE_TIMERS.filter((timer) => timer in values || base.setTimers?.includes(timer));
  const settings = withDefaultDiscovery({
    ...withoutDefaultDiscovery(base),
    ...(values as Partial<Settings>),
    ...(setTimers.length > 0 && { setTimers }),
  });
  const sourceOf = (name: SettingName): string =>
    assignments.find((assignment) => assignment.name === name)?.source ?? `--${FIELDS[name].flag}`;
  return {
    settings,
    problems: [...problems, ...conflictsIn(settings, sourceOf), ...groupConflictsIn(settings, sourceOf)],
  };
}

/** The default tags apply only while no group is named, so `--nodes` ends them in `base` as it would in a deployment. */
function withoutDefaultDiscovery(base: Settings): Settings {
  const bare = { ...base, discovery: [] };
  return isDeepStrictEqual(withDefaultDiscovery(bare).discovery, base.discovery) ? bare : base;
}

function* conflictsIn(settings: Settings, sourceOf: (name: SettingName) => string): Iterable<string> {
  if (settings.balancingLabels.length > 0 && settings.balancingIgnoreLabels.length > 0) {
    yield `${sourceOf('balancingLabels')} and ${sourceOf('balancingIgnoreLabels')} exclude each other`;
  }
  if (settings.initialNodeGroupBackoffDurationMs > settings.maxNodeGroupBackoffDurationMs) {
    yield `${sourceOf('initialNodeGroupBackoffDurationMs')} is longer than ${sourceOf('maxNodeGroupBackoffDurationMs')}`;
  }
  if (settings.maxNodeAgeMs !== undefined && settings.maxNodeAgeMs <= settings.maxNodeProvisionTimeMs) {
    yield `${sourceOf('maxNodeAgeMs')} must be longer than ${sourceOf('maxNodeProvisionTimeMs')}, or new nodes are due at once`;
  }
  const { allowedSchedulerNames: allowed, bypassedSchedulerNames: bypassed } = settings;
  if (allowed.length > 0 && bypassed.some((name) => !allowed.includes(name))) {
    yield `${sourceOf('bypassedSchedulerNames')} names a scheduler that ${sourceOf('allowedSchedulerNames')} leaves out`;
  }
  for (const name of settings.lifecycleHookNames.filter((hook) => /^(Terminate|Launch)-LC-Hook$/.test(hook))) {
    yield `${sourceOf('lifecycleHookNames')}: ${name} is EKS's own hook, and EKS completes it`;
  }
}

function* groupConflictsIn(settings: Settings, sourceOf: (name: SettingName) => string): Iterable<string> {
  const named = new Map(settings.explicitGroups.map((group) => [group.name, group]));
  for (const { name } of settings.explicitGroups.filter((group) => named.get(group.name) !== group)) {
    yield `${sourceOf('explicitGroups')} names ${JSON.stringify(name)} twice`;
  }
  for (const { group, minSize } of settings.scheduledMinimums) {
    if (minSize > (named.get(group)?.max ?? Infinity)) {
      yield `${sourceOf('scheduledMinimums')}: ${minSize} is above the maximum of ${JSON.stringify(group)}`;
    }
  }
  if (named.size === 0 || settings.discovery.length > 0) return;
  for (const name of ['headroom', 'scheduledMinimums'] as const) {
    for (const { group } of settings[name]) {
      if (!named.has(group))
        yield `${sourceOf(name)}: ${JSON.stringify(group)} is not in ${sourceOf('explicitGroups')}`;
    }
  }
}
