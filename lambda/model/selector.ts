export type Labels = Readonly<Record<string, string>>;

export interface Requirement {
  readonly key: string;
  readonly operator: 'In' | 'NotIn' | 'Exists' | 'DoesNotExist' | 'Gt' | 'Lt';
  readonly values: readonly string[];
}

/** Every requirement must hold, so an empty selector matches everything. An absent one matches nothing. */
export type Selector = readonly Requirement[];

export interface NodeSelectorTerm {
  readonly labels: Selector;
  /** Requirements on `metadata.name`. */
  readonly fields: Selector;
}

const INTEGER = /^[+-]?\d+$/;

/** `constructor` is a legal label key, so what an object inherits must not pass for a label. */
export function labelOf(labels: Labels, key: string): string | undefined {
  const value = labels[key];
  return typeof value === 'string' ? value : undefined;
}

export function isGreater(left: string | undefined, right: string | undefined): boolean {
  if (left === undefined || right === undefined) return false;
  return INTEGER.test(left) && INTEGER.test(right) && BigInt(left) > BigInt(right);
}

function meetsRequirement({ operator, values }: Requirement, value: string | undefined): boolean {
  switch (operator) {
    case 'In':
      return value !== undefined && values.includes(value);
    case 'NotIn':
      return value === undefined || !values.includes(value);
    case 'Exists':
      return value !== undefined;
    case 'DoesNotExist':
      return value === undefined;
    case 'Gt':
      return isGreater(value, values[0]);
    case 'Lt':
      return isGreater(values[0], value);
  }
}

export function matchesSelector(selector: Selector | undefined, labels: Labels): boolean {
  if (selector === undefined) return false;
  for (const requirement of selector) {
    if (!meetsRequirement(requirement, labelOf(labels, requirement.key))) return false;
  }
  return true;
}

/** One term must hold, and an empty one never does. Without a node name, requirements on it are passed over. */
export function matchesNodeTerms(terms: readonly NodeSelectorTerm[], labels: Labels, nodeName?: string): boolean {
  return terms.some(
    (term) =>
      term.labels.length + term.fields.length > 0 &&
      matchesSelector(term.labels, labels) &&
      (nodeName === undefined || term.fields.every((requirement) => meetsRequirement(requirement, nodeName))),
  );
}
