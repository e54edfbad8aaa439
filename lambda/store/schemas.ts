import * as z from 'zod/mini';
import { MINUTE_MS } from '../model/time.js';

/** Only checks: a value keeps the fields that the schema does not name, since a later release may have added them. */
export type Schema<Value> = z.ZodMiniType<Value>;

/** How far a writer's clock may be ahead of a reader's. */
export const CLOCK_SKEW_MS = 5 * MINUTE_MS;
/** A later time cannot be printed as a date. */
const LATEST_TIME_MS = 8.64e15;

export const text = z.string();
export const number = z.number();
export const time = number.check(z.gte(-LATEST_TIME_MS), z.lte(LATEST_TIME_MS));

/** Set for each parse, which is synchronous. Building the schemas anew for each time would cost more than the parse. */
let parsedAtMs = 0;

/** When something happened. A time in the future would hold whatever waits for it to pass. */
export const pastTime = number.check(z.refine((atMs) => atMs >= 0 && atMs <= parsedAtMs + CLOCK_SKEW_MS));

export function mapOf<Entry>(entry: Schema<Entry>): Schema<Record<string, Entry>> {
  return z.record(text, entry);
}

/** `fault` follows the name of what was parsed: ` is not JSON`, `.node.uid is not valid`. */
export function parseAs<Value>(
  json: string,
  schema: Schema<Value>,
  nowMs: number,
): { value: Value } | { fault: string } {
  let value: unknown;
  try {
    value = JSON.parse(json);
  } catch {
    return { fault: ' is not JSON' };
  }
  parsedAtMs = nowMs;
  const [issue] = schema.safeParse(value).error?.issues ?? [];
  return issue ? { fault: `${['', ...issue.path.map(String)].join('.')} is not valid` } : { value: value as Value };
}

/** The entries of a map that are valid by themselves. Empty if the JSON is no map. */
export function validEntries(json: string, schema: Schema<unknown>, nowMs: number): Record<string, unknown> {
  const parsed = parseAs(json, mapOf(z.unknown()), nowMs);
  const entries = 'value' in parsed ? Object.entries(parsed.value) : [];
  return Object.fromEntries(entries.filter(([key, entry]) => schema.safeParse({ [key]: entry }).success));
}
