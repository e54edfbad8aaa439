import { Interner } from '../../lambda/kubernetes/convert/interner.js';
import type { Pod, PodNeeds } from '../../lambda/model/pod.js';
import type { Labels } from '../../lambda/model/selector.js';
import type { Snapshot } from '../../lambda/model/snapshot.js';
import manifest from '../../package.json' with { type: 'json' };
import type { Situation } from '../situation.js';

export const SNAPSHOT_KIND = 'EbbtideSnapshot';

/** The planner's own model, which has no place for an environment value, an argument or a secret. */
export interface SnapshotFile {
  readonly kind: typeof SNAPSHOT_KIND;
  /** The model may change with any release, so only this one reads the file. */
  readonly version: string;
  readonly situation: Situation;
}

export function snapshotFileOf({ snapshot, memory, settings, nowMs }: Situation): SnapshotFile {
  // Whoever holds a hook's token can complete the hook.
  const records = snapshot.records.map((record) => ({
    ...record,
    hooks: record.hooks?.map((hook) => ({ ...hook, token: '' })),
  }));
  const situation = { nowMs, settings, memory: { ...memory, reported: {} }, snapshot: { ...snapshot, records } };
  return { kind: SNAPSHOT_KIND, version: manifest.version, situation };
}

/** Only the outline is checked, since the file is Ebbtide's own. Names in it may be replaced before it is shared. */
export function readSnapshotFile(document: object): Situation {
  const { version, situation } = document as SnapshotFile;
  if (version !== manifest.version) {
    throw new Error(
      `was taken by Ebbtide ${version}, and this is ${manifest.version}. Take it again, or use that release.`,
    );
  }
  if (!hasOutline(situation)) throw new Error('is a snapshot with parts missing. Take it again.');
  const { snapshot } = situation;
  const cluster = { ...snapshot.cluster, pods: sharingAlike(snapshot.cluster.pods) };
  return { ...situation, snapshot: { ...snapshot, cluster } };
}

function hasOutline(situation: Partial<Situation> | undefined): boolean {
  const { snapshot, memory, settings, nowMs } = situation ?? {};
  const { cluster, groups, records }: Partial<Snapshot> = snapshot ?? {};
  return Boolean(memory && settings && nowMs) && [cluster?.nodes, cluster?.pods, groups, records].every(Array.isArray);
}

/** The planner knows replicas by their sharing these objects, which JSON cannot keep. */
function sharingAlike(pods: readonly Pod[]): Pod[] {
  const labels = new Interner<Labels>();
  const needs = new Interner<PodNeeds>();
  return pods.map((pod) => ({ ...pod, labels: labels.intern(pod.labels), needs: needs.intern(pod.needs) }));
}
