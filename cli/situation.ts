import type { AwsDocuments } from '../lambda/aws/convert/aws-documents.js';
import type { Settings } from '../lambda/config/settings.js';
import type { Memory } from '../lambda/model/memory.js';
import type { Snapshot } from '../lambda/model/snapshot.js';

/** The planner's arguments. */
export interface Situation {
  readonly snapshot: Snapshot;
  readonly memory: Memory;
  readonly settings: Settings;
  readonly nowMs: number;
}

export interface LoadedSituation extends Situation {
  /** Descriptions and prices of instance types, beyond those of the groups. */
  readonly readCatalog: () => Promise<AwsDocuments>;
}
