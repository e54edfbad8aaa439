import type { Settings } from '../settings.js';

/** Says what is wrong with one value. The caller adds the name of the flag or prop. */
export class ValueError extends Error {}

/** The construct gives each kind a TypeScript type for its props. */
export type ValueKind =
  | 'boolean'
  | 'number'
  | 'text'
  | 'duration'
  | 'choice'
  | 'chain'
  | 'names'
  | 'range'
  | 'discovery'
  | 'groups'
  | 'gpus'
  | 'headroom'
  | 'minimums'
  | 'windows'
  | 'budget';

export interface ValueType<T> {
  readonly kind: ValueKind;
  /** The placeholder for the value in help and docs. */
  readonly syntax: string;
  readonly isRepeatable: boolean;
  readonly choices?: readonly string[];
  /** Reads one use of the flag, given the value from its earlier uses. Throws `ValueError`. */
  read(text: string, earlier?: T): T;
}

export interface Field<T = unknown> {
  readonly flag: string;
  /** Names from older releases of Cluster Autoscaler. */
  readonly formerFlags?: readonly string[];
  readonly type: ValueType<T>;
  /** Written as the flag's value. Without a default, a list is empty and any other setting is absent. */
  readonly default?: string;
  /** Cluster Autoscaler's default, where it differs. */
  readonly autoscalerDefault?: string;
  readonly description: string;
}

export type SettingName = Exclude<keyof Settings, 'setTimers'>;
export type Fields = { readonly [Name in SettingName]-?: Field<NonNullable<Settings[Name]>> };

/** As in Go, the last use of the flag wins. */
export function lastOf<T>(kind: ValueKind, syntax: string, parse: (text: string) => T): ValueType<T> {
  return { kind, syntax, isRepeatable: false, read: (text) => parse(text) };
}

export function listOf<T>(kind: ValueKind, syntax: string, parse: (text: string) => T): ValueType<readonly T[]> {
  return { kind, syntax, isRepeatable: true, read: (text, earlier = []) => [...earlier, parse(text)] };
}
