import { append, getOrAdd } from '../../model/collections.js';
import type { Node } from '../../model/node.js';
import { labelOf } from '../../model/selector.js';
import type { Volume } from '../../model/storage.js';

export function bySize(left: { readonly bytes: number }, right: { readonly bytes: number }): number {
  return left.bytes - right.bytes;
}

/** The volumes of one class that any PVC may take, indexed by a label that their node must have. */
export class FreeVolumes {
  private readonly byLabel = new Map<string, Map<string, Volume[]>>();
  private readonly unindexed: Volume[] = [];
  readonly isEmpty: boolean;

  constructor(volumes: readonly Volume[]) {
    this.isEmpty = volumes.length === 0;
    for (const volume of volumes.toSorted(bySize)) {
      const [term, ...otherTerms] = volume.migrated ? [] : (volume.nodeAffinity ?? []);
      const required = otherTerms.length === 0 ? term?.labels.find(({ operator }) => operator === 'In') : undefined;
      if (!required) this.unindexed.push(volume);
      else
        for (const value of required.values)
          append(
            getOrAdd(this.byLabel, required.key, () => new Map<string, Volume[]>()),
            value,
            volume,
          );
    }
  }

  /** Smallest first. It has every volume that the node can reach, and may have others. */
  near({ labels }: Node): readonly Volume[] {
    let volumes: readonly Volume[] = this.unindexed;
    for (const [key, byValue] of this.byLabel) {
      const more = byValue.get(labelOf(labels, key) ?? '');
      if (more) volumes = volumes.length === 0 ? more : [...volumes, ...more].sort(bySize);
    }
    return volumes;
  }
}
