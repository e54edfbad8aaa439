import { execFile } from 'node:child_process';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';
import { loadAll } from 'js-yaml';
import manifest from '../../../package.json' with { type: 'json' };

const PROGRAM = fileURLToPath(new URL(`../../../${manifest.bin.ebbtide}`, import.meta.url));

/** What the built `ebbtide rbac` prints for these settings. */
export async function printedRbac(flags: readonly string[]): Promise<object[]> {
  const { stdout } = await promisify(execFile)(process.execPath, [PROGRAM, 'rbac', ...flags]);
  return loadAll(stdout) as object[];
}
