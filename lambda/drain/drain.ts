import type { Context } from '../context.js';
import { isInterruption } from '../model/causes.js';
import type { Finding } from '../model/finding.js';
import type { Pod } from '../model/pod.js';
import type { Cancellation, DeletionRecord, DrainStage } from '../model/record.js';
import { spotEndMs, urgencyOf } from '../policy/deadlines.js';
import { changedCluster, paused, rivalAutoscaler } from '../policy/stand-down.js';
import type { AuditEntry } from '../ports/audit.js';
import { aboutRemoval } from '../reporting/subjects.js';
import type { StoredRecord } from '../store/records.js';
import { asCancelling, reportCancellation, restore } from './restore.js';

export interface Wait {
  readonly waitMs: number;
  readonly reason: string;
  readonly message: string;
}

/** The result of a stage: the drain is over, goes straight on, or waits for its next step. */
export type Progress = 'over' | 'next' | Wait;

/** Someone else wrote the record, so what this step knows is out of date. */
export class RecordChanged extends Error {
  override readonly name = 'RecordChanged';
}

/** A deletion record, as one step reads and writes it. */
export class Drain {
  /** The node's pods, as this step last read them. */
  pods: readonly Pod[] = [];

  constructor(
    readonly context: Context,
    private stored: StoredRecord,
  ) {}

  get record(): DeletionRecord {
    return this.stored.value;
  }

  get nowMs(): number {
    return this.context.clock.nowMs();
  }

  /** AWS takes the instance soon, drained or not. Before that a maintenance drain can fail, and is then queued again. */
  get isForced(): boolean {
    const { record, pods, nowMs } = this;
    return record.cause === 'maintenance' ? urgencyOf(pods, record, nowMs) !== 'distant' : isInterruption(record.cause);
  }

  /** AWS takes the instance within seconds, so nothing on it is waited for. */
  get isOutOfTime(): boolean {
    return this.nowMs >= spotEndMs(this.record);
  }

  log(entry: AuditEntry): void {
    this.context.reporter.log({ ...aboutRemoval(this.record), ...entry });
  }

  notify(entry: AuditEntry): void {
    this.context.reporter.notify({ ...aboutRemoval(this.record), ...entry });
  }

  /** Changes the record in memory. The next `save` stores the change. */
  note(changes: Partial<DeletionRecord>): void {
    this.stored = { ...this.stored, value: { ...this.record, ...changes } };
  }

  async save(changes: Partial<DeletionRecord>): Promise<void> {
    const saved = await this.context.store.records.put({ ...this.record, ...changes }, this.stored);
    if (!saved) throw new RecordChanged();
    this.stored = saved;
  }

  async enter(stage: DrainStage, changes: Partial<DeletionRecord> = {}): Promise<'next'> {
    await this.save({ ...changes, phase: 'draining', stage, stageStartedAtMs: this.nowMs });
    return 'next';
  }

  async close(): Promise<'over'> {
    await this.save({ phase: 'done', closedAtMs: this.nowMs, waitingFor: undefined });
    return 'over';
  }

  async cancel(cancellation: Cancellation): Promise<'over'> {
    await this.save(asCancelling(this.record, cancellation));
    reportCancellation(this.context, this.record, cancellation);
    await restore(this.context, this.stored);
    return 'over';
  }

  /** The pause that holds this drain, if there is one. AWS does not pause, so only a full one holds an interruption. */
  async readPause(): Promise<Finding | undefined> {
    const pause = await this.context.store.control.readPause();
    return pause && (pause.scope === 'all' || !isInterruption(this.record.cause)) ? paused(pause) : undefined;
  }

  /** Why the drain may not act now. */
  async readStandDown(): Promise<Finding | undefined> {
    const askedAtMs = this.nowMs;
    const [{ uid, lease }, pause] = await Promise.all([this.context.cluster.readIdentity(), this.readPause()]);
    return changedCluster(this.record.clusterUid, uid) ?? rivalAutoscaler(lease, askedAtMs) ?? pause;
  }

  /** Asked just before each eviction. */
  async mayGoOn(): Promise<boolean> {
    const [pause, current] = await Promise.all([
      this.readPause(),
      this.context.store.records.get(this.record.instanceId),
    ]);
    return pause === undefined && current?.version === this.stored.version;
  }
}
