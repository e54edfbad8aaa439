import { explaining } from '../errors.js';
import { tally } from '../format.js';
import type { Terminal } from '../terminal/terminal.js';
import { Dump } from './dump.js';
import { parseDocuments } from './parse-documents.js';
import { checkSource, readSource, sourceName } from './read-source.js';

const MAX_NAMED_ENTRIES = 20;
const EXPECTED =
  "Expected the output of `kubectl get -o json` or `-o yaml`, of the AWS CLI's describe commands, or of `ebbtide snapshot`.";

export async function readFiles(terminal: Terminal, paths: readonly string[]): Promise<Dump> {
  for (const path of paths) await explaining(sourceName(path), () => checkSource(path));
  const dump = new Dump();
  let usedCount = 0;
  for (const path of new Set(paths))
    usedCount += await explaining(sourceName(path), () => readInto(dump, path, terminal));
  if (usedCount === 0) throw new Error(`${paths.map(sourceName).join(', ')}: nothing to plan from. ${EXPECTED}`);
  if (dump.snapshots.length > 0 && usedCount > 1) throw new Error('A snapshot is complete in itself. Give it alone.');
  return dump;
}

async function readInto(dump: Dump, path: string, terminal: Terminal): Promise<number> {
  const name = sourceName(path);
  terminal.progress(`reading ${name}`);
  const documents = await parseDocuments(await readSource(path, terminal.streams));
  // A failed `kubectl get > file` leaves an empty file, and a plan without those objects would mislead.
  if (documents.every((document) => document === null || document === undefined))
    throw new Error(`is empty. ${EXPECTED}`);
  if (documents.some((document) => typeof document === 'string')) throw new Error(`is plain text. ${EXPECTED}`);
  const { usedCount, passedOver, oddEntries } = dump.addFile(documents);
  if (passedOver.length > 0) terminal.note(`${name}: passed over what planning does not read: ${tally(passedOver)}`);
  for (const { problem } of oddEntries.slice(0, MAX_NAMED_ENTRIES)) terminal.note(`${name}: set aside ${problem}`);
  if (oddEntries.length > MAX_NAMED_ENTRIES)
    terminal.note(`${name}: set aside ${String(oddEntries.length)} entries in all`);
  return usedCount;
}
