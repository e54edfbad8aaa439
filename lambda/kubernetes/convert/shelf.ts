import { hashOf } from '../../model/collections.js';

/** The objects of one kind. Repeats are found by sorting hashes: a Map of every pod's name takes far longer to fill. */
export class Shelf<Model> {
  private readonly namespaces: string[] = [];
  private readonly names: string[] = [];
  private readonly hashes: number[] = [];
  private readonly objects: Model[] = [];

  put(namespace: string, name: string, object: Model): void {
    this.namespaces.push(namespace);
    this.names.push(name);
    this.hashes.push(hashOf(name) | 0);
    this.objects.push(object);
  }

  /** A repeated object takes the place of the first. */
  contents(): Model[] {
    const sharedHashes = this.sharedHashes();
    const positions = new Map<string, number>();
    const contents: Model[] = [];
    this.objects.forEach((object, index) => {
      let position = contents.length;
      if (sharedHashes.has(this.hashes[index])) {
        const key = [this.namespaces[index], this.names[index]].join('/');
        positions.set(key, (position = positions.get(key) ?? position));
      }
      contents[position] = object;
    });
    return contents;
  }

  private sharedHashes(): Set<number | undefined> {
    const sorted = new Int32Array(this.hashes).sort();
    return new Set(sorted.filter((hash, index) => hash === sorted[index - 1]));
  }
}
