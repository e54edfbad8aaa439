import { mergeAwsDocuments } from '../lambda/aws/convert/aws-documents.js';
import { groupsFrom } from '../lambda/aws/convert/groups.js';
import { parseFlagsAndOperands } from '../lambda/config/flags.js';
import type { Settings } from '../lambda/config/settings.js';
import { EMPTY_MEMORY, type Memory } from '../lambda/model/memory.js';
import type { Snapshot } from '../lambda/model/snapshot.js';
import { inNameOrder } from './input/name-order.js';
import { readFiles } from './input/read-files.js';
import type { ConnectionOptions } from './options.js';
import type { Terminal } from './terminal/terminal.js';

/** The planner's arguments. */
export interface Situation {
  readonly snapshot: Snapshot;
  readonly memory: Memory;
  readonly settings: Settings;
  readonly nowMs: number;
}

/** `inputs` are files mixed with settings. With no files, the live cluster and account are read. */
export async function loadSituation(
  terminal: Terminal,
  options: ConnectionOptions,
  inputs: readonly string[],
): Promise<Situation> {
  const args = options.clusterName === undefined ? inputs : [`--cluster-name=${options.clusterName}`, ...inputs];
  const { settings, notices, operands } = parseFlagsAndOperands(args);
  for (const notice of notices) terminal.note(notice);
  if (operands.length === 0) {
    const { readLiveSituation } = await import('./live/live-situation.js');
    return readLiveSituation(terminal, options, inputs);
  }
  const dump = await readFiles(terminal, operands);
  const [saved] = dump.snapshots;
  if (saved !== undefined) return { ...saved, settings: parseFlagsAndOperands(args, saved.settings).settings };
  const groups = groupsFrom(mergeAwsDocuments(dump.awsDocuments), settings);
  const snapshot = { cluster: inNameOrder(dump.cluster.build()), groups, machines: {}, records: [] };
  return { snapshot, memory: EMPTY_MEMORY, settings, nowMs: Date.now() };
}
