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
