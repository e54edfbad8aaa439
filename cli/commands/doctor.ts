import { counted } from '../../lambda/model/finding.js';
import { examine } from '../doctor/examine.js';
import { checkFlags } from '../flags.js';
import { Connection } from '../live/connection.js';
import type { LiveOptions } from '../options.js';
import type { Terminal } from '../terminal/terminal.js';
import { doctorView } from '../views/doctor.js';

export async function runCommand(terminal: Terminal, options: LiveOptions, flags: readonly string[]): Promise<void> {
  checkFlags(terminal, flags);
  const connection = new Connection(terminal, options);
  const checks = await examine(terminal, connection, flags);
  terminal.show(options.output, { cluster: connection.clusterName, checks }, doctorView);
  const failures = checks.filter(({ status }) => status === 'failed');
  if (failures.length > 0) throw new Error(`${counted(failures.length, 'check')} failed.`);
}
