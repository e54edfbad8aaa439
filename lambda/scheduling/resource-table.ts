import { getOrAdd } from '../model/collections.js';
import type { Resources } from '../model/resources.js';

/** One resource that a pod asks for. */
export interface Demand {
  readonly name: string;
  readonly column: number;
  readonly amount: number;
}

/** Stands for the free DRA devices of a node, of whatever kind. No real resource can have this name. */
export const FREE_DEVICES = '#devices';

/** Numbers the resources, so that the hot paths index arrays and look up no names. */
export class ResourceTable {
  private readonly names = ['cpu', 'memory', 'pods'];
  private readonly rows = new Map<Resources, readonly number[]>();

  /** A node that does not list a resource which a DeviceClass backs is limited by its devices instead. */
  constructor(private readonly backedNames: readonly string[] = []) {
    this.names.push(...backedNames);
  }

  get width(): number {
    return this.names.length;
  }

  columnOf(name: string): number {
    const column = this.names.indexOf(name);
    return column >= 0 ? column : this.names.push(name) - 1;
  }

  /** Includes the pod slot. A request of zero fits even an overcommitted node, so it is left out. */
  demandsOf(requests: Resources): Demand[] {
    const demands: Demand[] = [];
    for (const name in requests) {
      const amount = requests[name] ?? 0;
      if (amount > 0 && name !== 'pods') demands.push({ name, column: this.columnOf(name), amount });
    }
    demands.push({ name: 'pods', column: this.columnOf('pods'), amount: 1 });
    return demands;
  }

  rowOf(resources: Resources): readonly number[] {
    return getOrAdd(this.rows, resources, () => {
      for (const name in resources) this.columnOf(name);
      return this.names.map((name) => resources[name] || (this.backedNames.includes(name) ? Infinity : 0));
    });
  }
}
