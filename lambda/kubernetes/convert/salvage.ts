import type { MayBeSetAside } from '../../model/set-aside.js';
import type { ApiObject } from './api-objects.js';
import { isMapping } from './fields.js';

const UNNAMED = '(unnamed)';

/** The fields that were left out of an object, each as `spec` or `spec.selector`. */
export class UnreadFields {
  constructor(private readonly paths: readonly string[]) {}

  has(path: string): boolean {
    return this.paths.some((unread) => path === unread || path.startsWith(`${unread}.`));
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

type Fields = Record<string, unknown>;

/** Converts what it can of an object, by adding the object's fields to a blank one and taking back each that fails. */
function salvage<Model>(raw: ApiObject, { convert, required, assume }: Converter<Model>): Model {
  const readable: Fields = { metadata: { name: UNNAMED }, ...structuredClone(required) };
  const unread: string[] = [];
  let model = convert(readable);
  const add = (target: Fields, key: string, value: unknown): boolean => {
    const earlier = target[key];
    target[key] = value;
    try {
      model = convert(readable);
      return true;
    } catch {
      target[key] = earlier;
      return false;
    }
  };
  for (const [key, value] of Object.entries(raw as Fields)) {
    if (add(readable, key, value)) continue;
    const section: Fields = { ...(readable[key] as Fields | undefined) };
    if (!isMapping(value) || !add(readable, key, section)) unread.push(key);
    else for (const name in value) if (!add(section, name, value[name])) unread.push(`${key}.${name}`);
  }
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
