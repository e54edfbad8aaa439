import { checkFlags } from '../flags.js';
import { snapshotFileOf } from '../input/snapshot-file.js';
import { readLiveSituation } from '../live/live-situation.js';
import type { ConnectionOptions } from '../options.js';
import type { Terminal } from '../terminal/terminal.js';

export async function runCommand(
  terminal: Terminal,
  options: ConnectionOptions,
  flags: readonly string[],
): Promise<void> {
  checkFlags(terminal, flags);
  // Indentation would take the largest clusters over the limit for a file.
  terminal.printJson(snapshotFileOf(await readLiveSituation(terminal, options, flags)), { indent: 0 });
}
