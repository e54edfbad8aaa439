/** One DynamoDB item. The table's keys are the strings `pk` and `sk`. */
export interface Item {
  readonly pk: string;
  readonly sk: string;
  readonly schemaVersion: number;
  /** Unique to this write, so that a writer which read an earlier version fails its condition. Empty if there is none. */
  readonly version: string;
  /** Leases only. */
  readonly expiresAtMs?: number;
  /** JSON. */
  readonly body: string;
}

export type Condition = { readonly kind: 'absent' } | { readonly kind: 'version'; readonly version: string };

/** Consistent reads and single-item conditional writes. A write returns whether its condition held. */
export interface TablePort {
  get(pk: string, sk: string): Promise<Item | undefined>;
  query(pk: string): Promise<readonly Item[]>;
  /** Also succeeds when the stored version is the item's own, so that a retry after a lost reply is safe. */
  put(item: Item, condition: Condition): Promise<boolean>;
  delete(pk: string, sk: string, version: string): Promise<boolean>;
}
