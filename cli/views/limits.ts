import type { Finding } from '../../lambda/model/finding.js';
import { type Column, type Row, table } from '../terminal/table.js';
import { type Line, toned } from '../terminal/text.js';
import { findingLines } from './findings.js';

export interface Limits {
  readonly rows: number;
  readonly findings: number;
  readonly fittingNodes: number;
}

/** Without `--all`, the limits keep a large cluster within a few screens. */
export function limitsOf(showsAll: boolean): Limits {
  return showsAll
    ? { rows: Infinity, findings: Infinity, fittingNodes: Infinity }
    : { rows: 12, findings: 3, fittingNodes: 8 };
}

export function limitedTable<T>(
  headings: readonly (string | Column)[],
  items: readonly T[],
  limits: Limits,
  rowOf: (item: T, limits: Limits) => Row,
): Line[] {
  const rows = items.slice(0, limits.rows).map((item) => rowOf(item, limits));
  return [...table(headings, rows), ...omitted(items, limits.rows)];
}

export function omitted(items: readonly unknown[], limit: number): Line[] {
  if (items.length <= limit) return [];
  return [['  ', toned('faint', `… and ${items.length - limit} more; --all lists them`)]];
}

export function limitedFindings(findings: readonly (readonly [string, Finding])[], limits: Limits): Line[] {
  const shown = findings.slice(0, limits.findings).flatMap(([subject, finding]) => findingLines(subject, finding));
  return [...shown, ...omitted(findings, limits.findings)];
}
