import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';

/** Gives the run a temporary folder of its own, and removes it with whatever the tests left there. */
export default function setup() {
  const scratch = mkdtempSync(join(tmpdir(), 'ebbtide-test-'));
  process.env.TMPDIR = scratch;
  return () => rmSync(scratch, { recursive: true, force: true });
}
