import { readFileSync } from 'node:fs';
import { parse } from 'csv-parse/sync';
import { z } from 'zod';
import { messageOf } from '../../cli/errors.js';

/** A file covers this long. A pod that ends then outlasts it. */
export const TRACE_SECONDS = 90_000;

const amount = z.string().min(1, 'expected a number').pipe(z.coerce.number<string>().nonnegative());

const ROW = z
  .object({
    workload: z.string().min(1),
    kind: z.enum(['service', 'job']),
    start_s: amount,
    end_s: amount,
    cpu_m: amount,
    memory_mib: amount,
  })
  .refine(({ start_s, end_s }) => start_s <= end_s, { path: ['end_s'], message: 'the pod ends before it starts' });

/** One pod. */
export type Row = z.infer<typeof ROW>;

function rowOf(record: unknown, line: number): Row {
  const { data, error } = ROW.safeParse(record);
  if (data) return data;
  const problems = error.issues.map(({ path, message }) => `${path.join('.')}: ${message}`);
  throw new Error(`line ${line}, ${problems.join('; ')}`);
}

export function readTrace(file: string): Row[] {
  try {
    const rows = parse<Row, unknown>(readFileSync(file), {
      bom: true,
      columns: true,
      trim: true,
      skip_empty_lines: true,
      skip_records_with_empty_values: true,
      record_delimiter: ['\r\n', '\n', '\r'],
      on_record: (record, { lines }) => rowOf(record, lines),
    });
    if (rows.length === 0) throw new Error('it has no pods');
    return rows;
  } catch (error) {
    throw new Error(`${file} cannot be played: ${messageOf(error)}`, { cause: error });
  }
}
