import type { Node } from '../model/node.js';
import { removalIdOf, type DeletionRecord } from '../model/record.js';
import { SECOND_MS } from '../model/time.js';

export type RecordSeed = Pick<DeletionRecord, 'instanceId' | 'group' | 'clusterUid' | 'cause'> &
  Partial<DeletionRecord>;

export function nodeReference({ name, uid }: Node): NonNullable<DeletionRecord['node']> {
  return { name, uid };
}

/** `earlier` is the instance's last record, if it has one. */
export function newRecord(seed: RecordSeed, earlier: DeletionRecord | undefined, nowMs: number): DeletionRecord {
  return {
    removalId: removalIdOf(seed.instanceId, nowMs),
    phase: 'draining',
    stage: 'taint',
    createdAtMs: nowMs,
    stageStartedAtMs: nowMs,
    generation: (earlier?.generation ?? 0) + 1,
    // Unix seconds, as Cluster Autoscaler writes them.
    taintValue: String(Math.floor(nowMs / SECOND_MS)),
    terminateAttempts: 0,
    failures: earlier?.failures ?? 0,
    ...seed,
  };
}
