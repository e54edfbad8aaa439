/** As deep as js-yaml reads. A DaemonSet in a List is about 20 levels deep. */
export const MAX_DEPTH = 100;
/** How many times larger than its text aliases may make a file. Each level of nested aliases multiplies its size. */
const MAX_EXPANSION = 100;

export function tooDeep(): Error {
  return new Error(`is nested more than ${String(MAX_DEPTH)} levels deep, which no Kubernetes or AWS object is.`);
}

function isCollection(value: unknown): value is object {
  return typeof value === 'object' && value !== null;
}

export function checkDepth(value: unknown, depth = 0): void {
  if (!isCollection(value)) return;
  if (depth >= MAX_DEPTH) throw tooDeep();
  for (const child of Object.values(value)) checkDepth(child, depth + 1);
}

/** Of a value with its aliases written out. */
interface Extent {
  readonly characters: number;
  readonly levels: number;
}

/** Measures each collection once, however many aliases lead to it, so the time is in proportion to the text. */
export function checkAliases(documents: readonly unknown[], textLength: number): void {
  const extents = new Map<object, Extent | 'open'>();
  const measure = (value: unknown, depth: number): Extent => {
    if (!isCollection(value)) return { characters: typeof value === 'string' ? value.length + 1 : 1, levels: 0 };
    const known = extents.get(value);
    if (known === 'open') throw new Error('has an alias nested inside its own anchor, so it has no end.');
    if (depth + (known?.levels ?? 0) > MAX_DEPTH) throw tooDeep();
    if (known) return known;
    extents.set(value, 'open');
    const extent = { characters: 1, levels: 1 };
    for (const child of Object.values(value)) {
      const { characters, levels } = measure(child, depth + 1);
      extent.characters += characters;
      extent.levels = Math.max(extent.levels, levels + 1);
    }
    if (extent.characters > MAX_EXPANSION * Math.max(1, textLength)) {
      throw new Error(`has nested aliases, or so many that they make it over ${String(MAX_EXPANSION)} times as large.`);
    }
    extents.set(value, extent);
    return extent;
  };
  measure(documents, 0);
}
