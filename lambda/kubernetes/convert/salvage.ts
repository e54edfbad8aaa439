import type { MayBeSetAside } from '../../model/set-aside.js';
import type { ApiObject } from './api-objects.js';
import { isMapping } from './fields.js';

const UNNAMED = '(unnamed)';
/** Each try converts the whole object, so one with thousands of entries must not get a try for each. */
const MAX_TRIES = 200;

/** The fields that were left out of an object, each as `spec` or `spec.selector.matchLabels`. */
export class UnreadFields {
  constructor(private readonly paths: readonly string[]) {}

  /** Whether the field, or any part of it, was left out. */
  has(path: string): boolean {
    return this.paths.some((unread) => `${path}.`.startsWith(`${unread}.`) || unread.startsWith(`${path}.`));
  }
}

export interface Converter<Model> {
  /** Throws when a field that it uses cannot be understood. */
  readonly convert: (raw: ApiObject) => Model;
  /** Values for the fields without which `convert` throws. */
  readonly required?: object;
  /** What to assume of unread fields, where the default for an absent field would not be safe. */
  readonly assume?: (unread: UnreadFields, raw: ApiObject) => Partial<Model>;
}

type Path = readonly string[];
type Change = (earlier: unknown) => unknown;

function itemsOf(value: unknown): readonly unknown[] {
  return Array.isArray(value) ? value : [];
}

/** Copies what it changes, since a model may share a mapping with the object that it was converted from. */
function changedAt(target: unknown, [key, ...rest]: Path, change: Change): unknown {
  if (key === undefined) return change(target);
  const fields = isMapping(target) ? target : {};
  return { ...fields, [key]: changedAt(Object.hasOwn(fields, key) ? fields[key] : undefined, rest, change) };
}

/**
 * Converts what it can of an object, by adding its fields to a blank one, the outermost first. A mapping or a list that
 * fails is added entry by entry. An entry of a list is kept whole or not at all: half of a rule would be another rule.
 */
function salvage<Model>(raw: ApiObject, { convert, required, assume }: Converter<Model>): Model {
  let readable: ApiObject = { metadata: { name: UNNAMED }, ...required };
  let model = convert(readable);
  let tries = 0;
  const attempt = (path: Path, change: Change): boolean => {
    if (++tries > MAX_TRIES) return false;
    const candidate = changedAt(readable, path, change) as ApiObject;
    try {
      model = convert(candidate);
      readable = candidate;
      return true;
    } catch {
      return false;
    }
  };
  const unread: string[] = [];
  const queue: (() => void)[] = [];
  const addField = (path: Path, value: unknown): void => {
    if (attempt(path, () => value)) return;
    if (isMapping(value) && attempt(path, (earlier) => earlier ?? {})) {
      for (const key in value) queue.push(() => addField([...path, key], value[key]));
      return;
    }
    unread.push(path.join('.'));
    for (const item of itemsOf(value)) queue.push(() => attempt(path, (earlier) => [...itemsOf(earlier), item]));
  };
  for (const [key, value] of Object.entries(raw)) addField([key], value);
  for (const step of queue) step();
  return { ...model, ...assume?.(new UnreadFields(unread), raw) };
}

function nameInWords({ metadata }: ApiObject): string {
  const [namespace, name] = [metadata?.namespace, metadata?.name].map((part: unknown) =>
    typeof part === 'string' || typeof part === 'number' ? String(part) : '',
  );
  return [namespace, name || UNNAMED].filter(Boolean).join('/');
}

/** Never throws: an object that cannot be understood is salvaged, and marked as set aside. */
export function convertOrSetAside<Model extends MayBeSetAside>(
  kind: string,
  raw: ApiObject,
  converter: Converter<Model>,
): Model {
  try {
    return converter.convert(raw);
  } catch (error) {
    const problem = error instanceof Error ? error.message : String(error);
    return { ...salvage(raw, converter), setAside: { kind, name: nameInWords(raw), problem } };
  }
}
