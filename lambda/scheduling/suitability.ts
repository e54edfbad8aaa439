import { getOrAdd } from '../model/collections.js';
import type { PodNeeds } from '../model/pod.js';
import { suitabilityKey } from './filters/all.js';
import { NO_VOLUMES, volumesKey, type PodVolumes } from './volumes/catalog.js';

/** Gives one id to all pods that the static filters cannot tell apart, whatever they request. */
export class SuitabilityIds {
  private readonly ids = new Map<string, number>();
  private readonly known = new Map<PodNeeds | PodVolumes, number>();

  of(needs: PodNeeds, volumes: PodVolumes): number {
    const id = getOrAdd(this.known, needs, () => this.idOf(suitabilityKey(needs)));
    if (volumes === NO_VOLUMES) return id;
    return getOrAdd(this.known, volumes, () => this.idOf(JSON.stringify([id, volumesKey(volumes)])));
  }

  private idOf(key: string): number {
    return getOrAdd(this.ids, key, () => this.ids.size);
  }
}
