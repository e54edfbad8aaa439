export type Shard = Readonly<Record<string, unknown>>;

/** Far below DynamoDB's 400 KB, since a write is billed by the size of the whole item. */
const SHARD_TARGET_LENGTH = 16_000;

/**
 * Spreads a map over numbered shards. An entry stays in the shard that it is in, so a crash between two writes
 * loses nothing that was stored, and a change rewrites one shard.
 */
export function reshard(
  earlier: ReadonlyMap<number, Shard>,
  entries: Shard,
  maxEntries = Infinity,
  isReserved: (number: number) => boolean = () => false,
): Map<number, Shard> {
  const unplaced = new Map(Object.entries(entries));
  const shards = new Map<number, Shard>();
  const numbers = new Set(earlier.keys());
  const kept = new Map<number, [string, unknown][]>();
  for (const [number, shard] of earlier) {
    const staying: [string, unknown][] = [];
    for (const key of Object.keys(shard)) {
      if (unplaced.has(key)) staying.push([key, unplaced.get(key)]);
      unplaced.delete(key);
    }
    kept.set(number, staying);
  }

  const added = [...unplaced].reverse();
  for (let number = 0; added.length > 0 || numbers.size > 0; number++) {
    numbers.delete(number);
    if (isReserved(number)) continue;
    const members = kept.get(number) ?? [];
    let length = added.length > 0 ? JSON.stringify(members).length : 0;
    while (length < SHARD_TARGET_LENGTH && members.length < maxEntries) {
      const entry = added.pop();
      if (!entry) break;
      members.push(entry);
      length += JSON.stringify(entry).length;
    }
    if (members.length > 0) shards.set(number, Object.fromEntries(members));
  }
  return shards;
}
