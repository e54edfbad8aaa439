import { type Line, type Span, textOf, toned, widthOf } from './text.js';

/** One very long name must not push every row off the screen. */
const MAX_COLUMN_WIDTH = 64;
const GAP = '  ';

export interface Column {
  readonly title: string;
  readonly isNumeric?: boolean;
}

export interface Row {
  readonly cells: readonly Span[];
  /** Shown under the row, indented. */
  readonly details?: readonly Line[];
}

export function numeric(title: string): Column {
  return { title, isNumeric: true };
}

/** Columns that are empty in every row are left out. */
export function table(headings: readonly (string | Column)[], rows: readonly Row[]): Line[] {
  if (rows.length === 0) return [];
  const columns = headings
    .map((heading, index) => ({ ...(typeof heading === 'string' ? { title: heading } : heading), index }))
    .map((column) => ({ ...column, width: widestCell(rows, column.index) }))
    .filter(({ width }) => width > 0)
    .map((column) => ({ ...column, width: Math.max(column.width, column.title.length) }));

  const layOut = (cells: readonly Span[]): Line =>
    columns.flatMap(({ index, width, isNumeric }) => {
      const cell = cells[index] ?? '';
      const padding = ' '.repeat(Math.max(0, width - widthOf(cell)));
      return isNumeric === true ? [GAP + padding, cell] : [GAP, cell, padding];
    });

  const titles = headings.map((heading) => (typeof heading === 'string' ? heading : heading.title));
  const header = titles.some((title) => title !== '') ? [layOut(titles.map((title) => toned('faint', title)))] : [];
  const body = rows.flatMap((row) => [layOut(row.cells), ...(row.details ?? []).map((line) => ['      ', ...line])]);
  return [...header, ...body].map(withoutTrailingSpace);
}

function widestCell(rows: readonly Row[], index: number): number {
  const widest = rows.reduce((width, row) => Math.max(width, widthOf(row.cells[index] ?? '')), 0);
  return Math.min(widest, MAX_COLUMN_WIDTH);
}

function withoutTrailingSpace(line: Line): Line {
  return line.slice(0, line.findLastIndex((span) => textOf(span).trim() !== '') + 1);
}
