import type { Duration } from 'aws-cdk-lib';
import { ValueError, type SettingName, type ValueKind } from '../../lambda/config/schema/field.js';
import { formatDuration } from '../../lambda/model/time.js';
import type { Bounds, GpuLimit, HeadroomRule, MinimumRule, NamedGroup, TagSet, Window } from '../prop-values.js';

interface PropKind {
  /** For the generated props. `CHOICES` stands for the field's own. */
  readonly typeName: string;
  /** Formats a prop as its flag's values, so that the same code parses and checks both. */
  readonly spell: (value: never) => readonly string[];
}

/** A `Duration` carries its own unit. */
export function propNameOf(name: SettingName): string {
  return name.replace(/Ms$/, '');
}

function single<T>(typeName: string, spell: (value: T) => string): PropKind {
  return { typeName, spell: (value: T) => [spell(value)] };
}

function list<T>(typeName: string, spell: (value: T) => string): PropKind {
  return { typeName: `readonly ${typeName}[]`, spell: (values: readonly T[]) => values.map(spell) };
}

function spellDuration(duration: Duration): string {
  return formatDuration(duration.toMilliseconds());
}

function spellPairs(pairs: Readonly<Record<string, string | number | true | undefined>>): string {
  return Object.entries(pairs)
    .filter(([, value]) => value !== undefined)
    .map(([key, value]) => (value === true ? key : `${key}=${value}`))
    .join(',');
}

/** The flag has no escapes, so a tag that contains a separator would be parsed as different tags. */
function spellTags(tags: TagSet): string {
  if (Object.entries(tags).some(([key, value]) => /[,=]/.test(key) || /^$|,/.test(String(value)))) {
    throw new ValueError('a tag cannot hold ",", have "=" in its key, or have an empty value');
  }
  return `asg:tag=${spellPairs(tags)}`;
}

function windowPairs({ cron, duration, timeZone }: Window): Record<string, string | undefined> {
  return { cron, duration: spellDuration(duration), 'time-zone': timeZone };
}

export const PROP_KINDS: Readonly<Record<ValueKind, PropKind>> = {
  boolean: single('boolean', String),
  number: single('number', String),
  text: single('string', String),
  choice: single('CHOICES', String),
  budget: single('number | `${number}%`', String),
  duration: single('Duration', spellDuration),
  chain: single('readonly (CHOICES)[]', (names: readonly string[]) => names.join(',')),
  range: single('Bounds', ({ min, max }: Bounds) => `${min}:${max}`),
  names: list('string', String),
  discovery: list('TagSet', spellTags),
  groups: list('NamedGroup', ({ name, min, max }: NamedGroup) => `${min}:${max}:${name}`),
  gpus: list('GpuLimit', ({ type, min, max }: GpuLimit) => `${type}:${min}:${max}`),
  windows: list('Window', (window: Window) => spellPairs(windowPairs(window))),
  minimums: list('MinimumRule', ({ group, minSize, window }: MinimumRule) =>
    spellPairs({ group, 'min-size': minSize, ...windowPairs(window) }),
  ),
  headroom: list('HeadroomRule', ({ requests, window, ...counts }: HeadroomRule) =>
    spellPairs({ ...counts, ...requests, ...(window && windowPairs(window)) }),
  ),
};
