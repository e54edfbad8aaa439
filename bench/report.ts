import { numeric, table } from '../cli/terminal/table.js';
import { toned, type Line } from '../cli/terminal/text.js';

export interface Target {
  readonly relation: 'under' | 'at most';
  readonly limit: number;
}

export interface Figure {
  readonly measure: string;
  readonly value: number;
  readonly format: (value: number) => string;
  readonly target?: Target;
}

function inUnit(unit: string, fractionDigits: number): (value: number) => string {
  const digits = { minimumFractionDigits: fractionDigits, maximumFractionDigits: fractionDigits };
  return (value) => `${value.toLocaleString('en-US', digits)}${unit}`;
}

export const count = inUnit('', 0);
export const milliseconds = inUnit(' ms', 0);
export const seconds = inUnit(' s', 1);
export const mebibytes = inUnit(' MiB', 0);
export const times = inUnit('×', 2);
export const ratio = inUnit('', 3);
export const percent = (share: number): string => inUnit('%', 1)(100 * share);
export const dollars = (amount: number): string => `$${inUnit('', 2)(amount)}`;

export const under = (limit: number): Target => ({ relation: 'under', limit });
export const atMost = (limit: number): Target => ({ relation: 'at most', limit });

export function isMet(value: number, { relation, limit }: Target): boolean {
  return relation === 'under' ? value < limit : value <= limit;
}

export function figureTable(figures: readonly Figure[]): Line[] {
  const rows = figures.map(({ measure, value, format, target }) => {
    if (target === undefined) return { cells: [measure, format(value)] };
    const verdict = isMet(value, target) ? toned('good', 'met') : toned('bad', 'missed');
    return { cells: [measure, format(value), `${target.relation} ${format(target.limit)}`, verdict] };
  });
  return table(['Measure', numeric('Result'), 'Target', ''], rows);
}
