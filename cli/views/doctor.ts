import type { Check, CheckStatus } from '../doctor/check.js';
import { tally } from '../format.js';
import { table } from '../terminal/table.js';
import { type Line, type Tone, toned } from '../terminal/text.js';
import { remedyLines } from './findings.js';

const STATUS_TONES: Record<CheckStatus, Tone> = { ok: 'good', warning: 'warning', failed: 'bad', skipped: 'faint' };

export function doctorView({ cluster, checks }: { cluster: string; checks: readonly Check[] }): Line[] {
  const indent = ' '.repeat(Math.max(...checks.map(({ status }) => status.length)) - 2);
  const rows = checks.map(({ name, status, message, fix = '' }) => ({
    cells: [toned(STATUS_TONES[status], status), name, message],
    details: remedyLines(fix, indent),
  }));
  return [
    [toned('heading', `Ebbtide on ${cluster}`), '  ', toned('faint', tally(checks.map((check) => check.status)))],
    [],
    ...table(['', '', ''], rows),
  ];
}
