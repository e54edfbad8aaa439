import { defaultSettings } from '../../lambda/config/defaults.js';
import { Interner } from '../../lambda/kubernetes/convert/interner.js';
import { EMPTY_MEMORY } from '../../lambda/model/memory.js';
import type { Pod, PodNeeds } from '../../lambda/model/pod.js';
import type { Labels } from '../../lambda/model/selector.js';
import type { Snapshot } from '../../lambda/model/snapshot.js';
import manifest from '../../package.json' with { type: 'json' };
import type { Situation } from '../situation.js';

export const SNAPSHOT_KIND = 'EbbtideSnapshot';

/**
 * The version of the file's schema, which is named after the release that introduced it. It changes only when older
 * files need converting. A new optional field, setting or section of memory needs no new version.
 */
export const SNAPSHOT_VERSION = '0.1.0';

/** The planner's own model, which has no place for an environment value, an argument or a secret. */
export interface SnapshotFile {
  readonly kind: typeof SNAPSHOT_KIND;
  readonly version: string;
  /** The release that took it, for whoever reads a bug report. */
  readonly takenBy?: string;
  readonly situation: Situation;
}

export function snapshotFileOf({ snapshot, memory, settings, nowMs }: Situation): SnapshotFile {
  // Whoever holds a hook's token can complete the hook.
  const records = snapshot.records.map((record) => ({
    ...record,
    hooks: record.hooks?.map((hook) => ({ ...hook, token: '' })),
  }));
  const situation = { nowMs, settings, memory: { ...memory, reported: {} }, snapshot: { ...snapshot, records } };
  return { kind: SNAPSHOT_KIND, version: SNAPSHOT_VERSION, takenBy: manifest.version, situation };
}

/** Only the outline is checked, since the file is Ebbtide's own. Names in it may be replaced before it is shared. */
export function readSnapshotFile(document: object): Situation {
  const situation = inCurrentSchema(document as SnapshotFile);
  if (!hasOutline(situation)) throw new Error('is a snapshot with parts missing. Take it again.');
  const { snapshot, memory, settings, nowMs } = situation;
  const cluster = { ...snapshot.cluster, pods: sharingAlike(snapshot.cluster.pods) };
  // An older file lacks the settings and the sections of memory that were added since.
  return {
    snapshot: { ...snapshot, cluster },
    memory: { ...EMPTY_MEMORY, ...memory },
    settings: { ...defaultSettings(), ...settings },
    nowMs,
  };
}

/** Every released schema must keep opening, so a new version converts the older ones here. */
function inCurrentSchema({ version, situation }: SnapshotFile): Situation {
  if (version === SNAPSHOT_VERSION) return situation;
  throw new Error(
    `is a snapshot of schema version ${JSON.stringify(version) ?? 'none'}, and Ebbtide ${manifest.version} reads ` +
      `"${SNAPSHOT_VERSION}". Upgrade Ebbtide, or take the snapshot again with this release.`,
  );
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
