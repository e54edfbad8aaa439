import type { Labels } from '../../model/selector.js';
import type { ApiLabels, ApiObject, ApiOwnerReference } from './api-objects.js';

/** Every empty field shares these, because a large cluster has a million such fields. */
export const NONE: readonly never[] = [];
export const NO_LABELS: Labels = {};

function isAbsent(value: unknown): value is null | undefined {
  return value === undefined || value === null;
}

export function isMapping(value: unknown): value is Readonly<Record<string, unknown>> {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

/** What a list or a mapping holds is not shown: it may be vast, or hold a secret. */
function inWords(value: unknown): string {
  if (Array.isArray(value)) return 'this list';
  return isMapping(value) ? 'a mapping' : JSON.stringify(value).slice(0, 80);
}

export function malformed(field: string, expected: string, value: unknown): Error {
  if (isAbsent(value)) return new Error(`${field} is missing`);
  return new Error(`${field} must be ${expected}, not ${inWords(value)}`);
}

export function listOf<Item>(value: readonly Item[] | undefined, field: string): readonly Item[] {
  if (isAbsent(value)) return NONE;
  const list: unknown = value;
  if (!Array.isArray(list) || list.some(isAbsent)) throw malformed(field, 'a list with no empty entry', value);
  return value;
}

export function mapList<Item, Result>(
  value: readonly Item[] | undefined,
  field: string,
  convert: (item: Item) => Result,
): readonly Result[] {
  const list = listOf(value, field);
  return list.length === 0 ? NONE : list.map(convert);
}

export function mappingOf<Mapping extends object>(value: Mapping | undefined, field: string): Mapping | undefined {
  if (isAbsent(value)) return undefined;
  if (typeof value !== 'object' || Array.isArray(value)) throw malformed(field, 'a mapping', value);
  return value;
}

export function textOf(value: unknown, field: string): string {
  if (typeof value !== 'string' || value === '') throw malformed(field, 'text', value);
  return value;
}

/** The API treats an empty string as absent. */
export function optionalTextOf(value: unknown, field: string): string | undefined {
  return isAbsent(value) || value === '' ? undefined : textOf(value, field);
}

/** May be empty. */
export function stringOf(value: unknown, field: string): string {
  if (typeof value !== 'string') throw malformed(field, 'text in quotes', value);
  return value;
}

export function booleanOf(value: unknown, field: string): boolean {
  if (isAbsent(value)) return false;
  if (typeof value !== 'boolean') throw malformed(field, 'true or false', value);
  return value;
}

export function integerOf(value: unknown, field: string): number | undefined {
  if (isAbsent(value)) return undefined;
  if (typeof value !== 'number' || !Number.isInteger(value)) throw malformed(field, 'a whole number', value);
  return value;
}

/** Kubernetes' counts have 32 bits. */
export function countOf(value: unknown, field: string): number | undefined {
  const count = integerOf(value, field);
  if (count !== undefined && (count < 0 || count >= 2 ** 31)) throw malformed(field, 'a count', value);
  return count;
}

export function oneOf<Choice extends string>(value: unknown, field: string, choices: readonly Choice[]): Choice {
  for (const choice of choices) if (choice === value) return choice;
  throw malformed(field, `one of ${choices.join(', ')}`, value);
}

export function optionalOneOf<Choice extends string>(
  value: unknown,
  field: string,
  choices: readonly Choice[],
): Choice | undefined {
  return isAbsent(value) || value === '' ? undefined : oneOf(value, field, choices);
}

const CONDITION_STATUSES = ['True', 'False', 'Unknown'] as const;

/** YAML reads an unquoted `True` as a boolean, which the API server refuses too. */
export function conditionStatusOf(value: unknown): (typeof CONDITION_STATUSES)[number] | undefined {
  if (typeof value === 'boolean') throw malformed("a condition's status", 'text in quotes', value);
  return optionalOneOf(value, "a condition's status", CONDITION_STATUSES);
}

/** The last moment that the API can express. It stands for a time that may not have come yet. */
export const LATEST_TIME_MS = Date.parse('9999-12-31T23:59:59Z');

/** Caches the last time parsed: adjacent pods in a list are often replicas, created in the same second. */
const latestTime = { text: '', atMs: NaN };

export function timeMsOf(value: string | null | undefined, field: string): number | undefined {
  if (isAbsent(value)) return undefined;
  if (value !== latestTime.text) {
    latestTime.text = stringOf(value, field);
    latestTime.atMs = Date.parse(value);
  }
  if (!(Math.abs(latestTime.atMs) <= LATEST_TIME_MS)) throw malformed(field, 'a time', value);
  return latestTime.atMs;
}

export function labelsOf(value: ApiLabels | undefined, field: string): Labels {
  const labels = mappingOf(value, field) ?? NO_LABELS;
  for (const key in labels) {
    if (typeof labels[key] !== 'string') throw malformed(`${field}[${key}]`, 'text in quotes', labels[key]);
  }
  return labels;
}

/** Only the annotations that are asked for are checked. */
export function annotationOf({ metadata }: ApiObject, key: string): string | undefined {
  const value = mappingOf(metadata?.annotations, 'metadata.annotations')?.[key];
  return isAbsent(value) ? undefined : stringOf(value, `the annotation ${key}`);
}

export function nameOf(raw: ApiObject): string {
  return textOf(raw.metadata?.name, 'metadata.name');
}

export function namespaceOf(raw: ApiObject): string {
  return optionalTextOf(raw.metadata?.namespace, 'metadata.namespace') ?? 'default';
}

/** An object written by hand has no UID, so its name is used instead. */
export function uidOf(raw: ApiObject): string {
  return optionalTextOf(raw.metadata?.uid, 'metadata.uid') ?? `${namespaceOf(raw)}/${nameOf(raw)}`;
}

export function createdAtMsOf(raw: ApiObject): number {
  return timeMsOf(raw.metadata?.creationTimestamp, 'metadata.creationTimestamp') ?? 0;
}

export function deletionMsOf(raw: ApiObject): number | undefined {
  return timeMsOf(raw.metadata?.deletionTimestamp, 'metadata.deletionTimestamp');
}

export function controllerOf(raw: ApiObject): ApiOwnerReference | undefined {
  return listOf(raw.metadata?.ownerReferences, 'metadata.ownerReferences').find((owner) => owner.controller === true);
}
