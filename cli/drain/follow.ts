import type { Context } from '../../lambda/context.js';
import type { DeletionRecord } from '../../lambda/model/record.js';
import { MINUTE_MS, SECOND_MS } from '../../lambda/model/time.js';
import { messageOf } from '../errors.js';
import { standstillOf } from '../live/status.js';
import type { Terminal } from '../terminal/terminal.js';
import type { AcceptedDrain } from './result.js';

const POLL_MS = 3 * SECOND_MS;
/** How often the progress line is redrawn, and Ctrl-C noticed. */
const TICK_MS = 250;
/** In a log the progress line only shows that the command is alive. */
const HEARTBEAT_MS = 5 * MINUTE_MS;
/** A wait of hours must outlast a short fault, but not hide expired credentials. */
const LONGEST_OUTAGE_MS = 5 * MINUTE_MS;

/** Follows drains through their records, and reports each change. */
export class Follower {
  /** As last read. */
  readonly drains: AcceptedDrain[];
  private readonly toldByNode = new Map<string, string>();
  private toldStandstill: string | undefined;
  private failingSinceMs: number | undefined;

  constructor(
    private readonly terminal: Terminal,
    private readonly context: Context,
    drains: readonly AcceptedDrain[],
    private readonly onChange: (drain: AcceptedDrain, waitingFor: string | undefined) => void,
  ) {
    this.drains = [...drains];
  }

  get openCount(): number {
    return this.drains.filter(({ outcome }) => outcome === undefined).length;
  }

  /** Returns when every drain has ended, or the signal is aborted. */
  async run(signal: AbortSignal): Promise<void> {
    const { clock } = this.context;
    let pollAtMs = 0;
    while (this.openCount > 0 && !signal.aborted) {
      if (clock.nowMs() >= pollAtMs) {
        await this.poll().catch((error: unknown) => this.tolerate(error));
        pollAtMs = clock.nowMs() + POLL_MS;
      } else {
        const total = this.drains.length;
        this.terminal.progress(`${total - this.openCount} of ${total} ended`, HEARTBEAT_MS);
        await clock.sleep(TICK_MS);
      }
    }
  }

  private async poll(): Promise<void> {
    const { store, settings, clock } = this.context;
    const [{ records, unreadable }, control] = await Promise.all([store.records.list(), store.control.read()]);
    const standstill = standstillOf(control, settings, clock.nowMs());
    if (standstill && standstill.message !== this.toldStandstill) {
      this.terminal.note(`${standstill.message} ${standstill.remedy}`);
    }
    this.toldStandstill = standstill?.message;

    const byInstance = new Map(records.map(({ value }) => [value.instanceId, value]));
    for (const [index, drain] of this.drains.entries()) {
      if (drain.outcome !== undefined) continue;
      const fault = unreadable.find(({ item }) => item.sk === drain.instanceId);
      if (fault) throw fault;
      const record = byInstance.get(drain.instanceId);
      const latest = await this.update(drain, record);
      this.drains[index] = latest;
      this.tell(latest, record?.waitingFor);
    }
    this.failingSinceMs = undefined;
  }

  /** Goes by the instance: an interruption or a lifecycle hook takes its drain over under another cause. */
  private async update(drain: AcceptedDrain, record: DeletionRecord | undefined): Promise<AcceptedDrain> {
    const latest = record ? { ...drain, cause: record.cause, phase: record.phase } : drain;
    if (record?.phase === 'done') return { ...latest, outcome: 'removed' };
    if (record && record.phase !== 'cancelled') return latest;
    // A node may go by other means, and a closed record may be deleted while this machine sleeps.
    const node = await this.context.cluster.readNode(drain.node);
    if (node?.instanceId !== drain.instanceId) return { ...latest, outcome: 'removed' };
    const { reason = 'RecordGone', message = 'Its record is gone, and the node is still there.' } =
      record?.cancellation ?? {};
    return { ...latest, outcome: 'given-up', reason, message };
  }

  private tell(drain: AcceptedDrain, waitingFor: string | undefined): void {
    const state = [drain.outcome, drain.phase, waitingFor].join();
    if (state === this.toldByNode.get(drain.node)) return;
    this.toldByNode.set(drain.node, state);
    this.onChange(drain, waitingFor);
  }

  private tolerate(error: unknown): void {
    const nowMs = this.context.clock.nowMs();
    if (this.failingSinceMs === undefined) this.terminal.note(`Cannot read the drains just now: ${messageOf(error)}`);
    this.failingSinceMs ??= nowMs;
    if (nowMs - this.failingSinceMs < LONGEST_OUTAGE_MS) return;
    throw new Error(`Cannot read the drains, which go on regardless: ${messageOf(error)}`, { cause: error });
  }
}
