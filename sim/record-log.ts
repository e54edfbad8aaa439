import { isOpen, type DeletionRecord } from '../lambda/model/record.js';
import type { Item } from '../lambda/ports/table.js';
import { isDamaged, itemsIn } from './damaged-items.js';
import type { Call } from './runtime/call.js';
import type { Gate } from './runtime/gate.js';

export interface RecordChange {
  readonly before: DeletionRecord | undefined;
  readonly after: DeletionRecord;
  readonly call: Call;
}

const RECORDS_PARTITION = 'record';

/** The deletion records, followed through the writes that the table accepted. It outlives their deletion. */
export class RecordLog {
  private readonly byRemoval = new Map<string, DeletionRecord>();
  private readonly byInstance = new Map<string, DeletionRecord>();
  private readonly damaged = new Set<string>();
  private readonly listeners: ((change: RecordChange) => void)[] = [];

  private readonly damageListeners: ((instanceId: string) => void)[] = [];

  constructor(gate: Gate) {
    gate.observe({
      finished: (call, outcome) => {
        for (const item of itemsIn(call, outcome)) {
          if (item.pk !== RECORDS_PARTITION || !isDamaged(item, 0)) continue;
          this.damaged.add(item.sk);
          for (const listener of this.damageListeners) listener(item.sk);
        }
        if (call.operation !== 'PutItem' || outcome.answer !== true) return;
        const { pk, body } = call.input as Item;
        if (pk === RECORDS_PARTITION) this.note(JSON.parse(body) as DeletionRecord, call);
      },
    });
  }

  /** The last state of every removal, oldest first. */
  all(): DeletionRecord[] {
    return [...this.byRemoval.values()];
  }

  /** A drain whose record has been found damaged takes no further step, and so is left out. */
  open(): DeletionRecord[] {
    return [...this.byInstance.values()].filter((record) => isOpen(record) && !this.damaged.has(record.instanceId));
  }

  ofInstance(instanceId: string): DeletionRecord | undefined {
    return this.byInstance.get(instanceId);
  }

  ofNode(name: string): DeletionRecord | undefined {
    return this.all().findLast(({ node }) => node?.name === name);
  }

  onChange(listener: (change: RecordChange) => void): void {
    this.listeners.push(listener);
  }

  onDamaged(listener: (instanceId: string) => void): void {
    this.damageListeners.push(listener);
  }

  private note(after: DeletionRecord, call: Call): void {
    const before = this.byInstance.get(after.instanceId);
    this.damaged.delete(after.instanceId);
    this.byRemoval.set(after.removalId, after);
    this.byInstance.set(after.instanceId, after);
    for (const listener of this.listeners) listener({ before, after, call });
  }
}
