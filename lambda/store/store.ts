import type { Clock } from '../ports/services.js';
import type { TablePort } from '../ports/table.js';
import { Control } from './control.js';
import { Items } from './items.js';
import { Leases } from './leases.js';
import { MemoryStore } from './memory-store.js';
import { Protections } from './protections.js';
import { Records } from './records.js';

/** Everything in the table. Make one for each invocation or command, with an id that no other writer has. */
export class Store {
  readonly control: Control;
  readonly leases: Leases;
  readonly memory: MemoryStore;
  readonly protections: Protections;
  readonly records: Records;

  constructor(table: TablePort, clock: Clock, writerId: string) {
    const items = new Items(table, clock, writerId);
    this.control = new Control(items);
    this.leases = new Leases(items, clock, writerId);
    this.memory = new MemoryStore(items);
    this.protections = new Protections(items);
    this.records = new Records(items);
  }
}
