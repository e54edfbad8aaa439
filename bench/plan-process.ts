import { spawnSync } from 'node:child_process';
import { existsSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { isoTime } from '../lambda/model/time.js';
import type { Workload } from './workload.js';

const PROGRAM = fileURLToPath(new URL('../dist/cli/main.js', import.meta.url));

export function runNode(args: readonly string[]): { stdout: string; stderr: string; ms: number } {
  const startMs = performance.now();
  const { status, stdout, stderr } = spawnSync(process.execPath, args, { encoding: 'utf8', maxBuffer: Infinity });
  if (status !== 0) throw new Error(`node ${args.join(' ')} failed: ${stderr}`);
  return { stdout, stderr, ms: performance.now() - startMs };
}

/** Returns the paths of the files. */
function writeFiles({ objects, aws }: Workload, folder: string): string[] {
  const documents = { 'cluster.json': { apiVersion: 'v1', kind: 'List', items: objects }, 'account.json': aws };
  return Object.entries(documents).map(([name, document]) => {
    writeFileSync(join(folder, name), JSON.stringify(document));
    return join(folder, name);
  });
}

/** Writes the workload to files, and gives `measure` their paths and Node's arguments for planning from them. */
export function withFiles<Result>(
  workload: Workload,
  measure: (files: readonly string[], planArgs: readonly string[]) => Result,
): Result {
  if (!existsSync(PROGRAM)) throw new Error(`${PROGRAM} is missing: run npm run build first.`);
  const folder = mkdtempSync(join(tmpdir(), 'ebbtide-bench-'));
  try {
    const files = writeFiles(workload, folder);
    return measure(files, [PROGRAM, 'plan', ...files, '--output=json', `--now=${isoTime(workload.nowMs)}`]);
  } finally {
    rmSync(folder, { recursive: true });
  }
}
