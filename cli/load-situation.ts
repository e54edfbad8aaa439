import { mergeAwsDocuments } from '../lambda/aws/convert/aws-documents.js';
import { groupsFrom } from '../lambda/aws/convert/groups.js';
import { parseFlagsAndOperands } from '../lambda/config/flags.js';
import { EMPTY_MEMORY } from '../lambda/model/memory.js';
import { leftOutGroups, missingPieces } from './input/missing-pieces.js';
import { inNameOrder } from './input/name-order.js';
import { holdOddGroups } from './input/odd-groups.js';
import { readFiles } from './input/read-files.js';
import type { ConnectionOptions, PlanningOptions } from './options.js';
import type { LoadedSituation } from './situation.js';
import type { Terminal } from './terminal/terminal.js';

const LIVE_ONLY_OPTIONS = ['kubeconfig', 'context', 'profile', 'region'] as const;

async function readSituation(
  terminal: Terminal,
  options: ConnectionOptions,
  inputs: readonly string[],
): Promise<LoadedSituation> {
  const args = options.clusterName === undefined ? inputs : [`--cluster-name=${options.clusterName}`, ...inputs];
  const { settings, notices, operands } = parseFlagsAndOperands(args);
  for (const notice of notices) terminal.note(notice);
  if (operands.length === 0) {
    const { readLiveSituation } = await import('./live/live-situation.js');
    return readLiveSituation(terminal, options, inputs);
  }
  for (const name of LIVE_ONLY_OPTIONS) {
    if (options[name] !== undefined) terminal.note(`--${name} is ignored: the plan is made from the files`);
  }
  const dump = await readFiles(terminal, operands);
  const [saved] = dump.snapshots;
  const account = mergeAwsDocuments(dump.awsDocuments);
  const readCatalog: LoadedSituation['readCatalog'] = () => Promise.resolve(account);
  if (saved !== undefined)
    return { ...saved, settings: parseFlagsAndOperands(args, saved.settings).settings, readCatalog };
  const groups = holdOddGroups(groupsFrom(account, settings), dump.oddEntries);
  const snapshot = { cluster: inNameOrder(dump.cluster.build()), groups, machines: {}, records: [] };
  for (const note of [...leftOutGroups(account, groups), ...missingPieces(snapshot, settings)]) terminal.note(note);
  return { snapshot, memory: EMPTY_MEMORY, settings, nowMs: Date.now(), readCatalog };
}

/** `inputs` are files mixed with settings. With no files, the live cluster and account are read. */
export async function loadSituation(
  terminal: Terminal,
  options: PlanningOptions,
  inputs: readonly string[],
): Promise<LoadedSituation> {
  const situation = await readSituation(terminal, options, inputs);
  return { ...situation, nowMs: options.now ?? situation.nowMs };
}
