import type { Item } from '../../lambda/ports/table.js';
import type { Call, Outcome, Run } from './call.js';
import { itemBytes } from './memory-table.js';

const READ_UNIT_BYTES = 4096;
const WRITE_UNIT_BYTES = 1024;

/** Everything that AWS would bill, counted. */
export class Usage {
  /** By `service:operation`. */
  readonly calls: Record<string, number> = {};
  readonly invocations = { iteration: 0, drain: 0, operator: 0 };
  /** Time spent waiting for calls. Computing takes no virtual time. */
  readonly waitingMs = { iteration: 0, drain: 0, operator: 0 };
  readUnits = 0;
  writeUnits = 0;
  largestItemBytes = 0;
  stateTransitions = 0;
  queuedMessages = 0;
  logLines = 0;
  logBytes = 0;
  metricPublications = 0;

  countRun(run: Run, nowMs: number): void {
    this.invocations[run.kind]++;
    this.waitingMs[run.kind] += nowMs - run.startedAtMs;
  }

  countCall({ service, operation, input }: Call, { answer }: Outcome): void {
    const key = `${service}:${operation}`;
    this.calls[key] = (this.calls[key] ?? 0) + 1;
    if (operation === 'GetItem' || operation === 'Query') {
      const items = [(answer ?? []) as Item | Item[]].flat();
      this.readUnits += Math.max(1, Math.ceil(items.reduce((sum, item) => sum + itemBytes(item), 0) / READ_UNIT_BYTES));
    } else if (operation === 'PutItem') {
      const bytes = itemBytes(input as Item);
      this.writeUnits += Math.ceil(bytes / WRITE_UNIT_BYTES);
      this.largestItemBytes = Math.max(this.largestItemBytes, bytes);
    } else if (operation === 'DeleteItem') {
      this.writeUnits++;
    }
  }

  countLogLine(line: object): void {
    this.logLines++;
    this.logBytes += Buffer.byteLength(JSON.stringify(line));
  }
}
