import { COST } from './cost-fields.js';
import { DRAIN } from './drain-fields.js';
import type { Field, Fields, SettingName } from './field.js';
import { GENERAL, HEALTH, LIMITS } from './general-fields.js';
import { SCALE_DOWN } from './scale-down-fields.js';
import { SCALE_UP } from './scale-up-fields.js';

/** The one schema. Flags, props, the functions' configuration, help and docs all come from it. */
export const FIELDS: Fields = { ...GENERAL, ...LIMITS, ...SCALE_UP, ...SCALE_DOWN, ...DRAIN, ...HEALTH, ...COST };

export interface NamedField extends Field {
  readonly name: SettingName;
}

function named(fields: Partial<Fields>): readonly NamedField[] {
  return Object.entries(fields).map(([name, field]) => ({ name: name as SettingName, ...field }));
}

export const ALL_FIELDS = named(FIELDS);

export const SECTIONS = [
  { title: 'General', fields: named(GENERAL) },
  { title: 'Limits', fields: named(LIMITS) },
  { title: 'Scale-up', fields: named(SCALE_UP) },
  { title: 'Scale-down', fields: named(SCALE_DOWN) },
  { title: 'Drain', fields: named(DRAIN) },
  { title: 'Health', fields: named(HEALTH) },
  { title: 'Replacement, interruptions and schedules', fields: named(COST) },
];
