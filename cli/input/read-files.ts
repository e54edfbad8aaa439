import { explaining } from '../errors.js';
import type { Terminal } from '../terminal/terminal.js';
import { Dump } from './dump.js';
import { parseDocuments } from './parse-documents.js';
import { checkSource, readSource, sourceName } from './read-source.js';

const EXPECTED =
  "the output of `kubectl get -o json` or `-o yaml`, of the AWS CLI's describe commands, or of `ebbtide snapshot`";

export async function readFiles(terminal: Terminal, paths: readonly string[]): Promise<Dump> {
  for (const path of paths) await explaining(sourceName(path), () => checkSource(path));
  const dump = new Dump();
  for (const path of new Set(paths)) {
    terminal.progress(`reading ${sourceName(path)}`);
    await explaining(sourceName(path), async () => {
      const documents = await parseDocuments(await readSource(path, terminal.streams));
      // An empty file is what a failed `kubectl get > file` leaves, and a plan without it would mislead.
      if (documents.every((document) => document === null)) throw new Error(`is empty. Expected ${EXPECTED}.`);
      if (!dump.add(documents)) throw new Error(`holds nothing that is recognized. Expected ${EXPECTED}.`);
    });
  }
  return dump;
}
