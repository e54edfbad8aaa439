import { countsOf } from '../lambda/model/collections.js';
import { CURRENCY_SIGNS, type Currency } from '../lambda/model/partition.js';
import { DAY_MS, HOUR_MS, MINUTE_MS, SECOND_MS } from '../lambda/model/time.js';

export function percent(share: number): string {
  return `${String(Math.round(share * 100))}%`;
}

/** Empty when the price is not known. Small instances cost less than a cent, so cheap ones get a third decimal. */
export function hourlyPrice(
  amount: number | undefined,
  currency: Currency | undefined,
  sign: '+' | '-' | '' = '',
): string {
  const unit = currency ? CURRENCY_SIGNS[currency] : '';
  return amount === undefined ? '' : `${sign}${unit}${amount.toFixed(amount < 1 ? 3 : 2)}/h`;
}

/** As AWS's own calculator counts a month. */
export const HOURS_PER_MONTH = 730;

/** Empty when the price is not known. */
export function monthlyPrice(amount: number | undefined, currency: Currency): string {
  return amount === undefined ? '' : `${CURRENCY_SIGNS[currency]}${Math.round(amount).toLocaleString('en-US')}/month`;
}

/** Undefined unless every price is known, since a partial sum would mislead. */
export function totalDollars(priced: readonly { readonly dollarsPerHour?: number }[]): number | undefined {
  if (priced.length === 0 || priced.some((entry) => entry.dollarsPerHour === undefined)) return undefined;
  return priced.reduce((sum, entry) => sum + (entry.dollarsPerHour ?? 0), 0);
}

const UNITS = [
  ['d', DAY_MS],
  ['h', HOUR_MS],
  ['m', MINUTE_MS],
  ['s', SECOND_MS],
] as const;

/** The two largest units, as kubectl shows an age: `2h59m`. */
export function roughDuration(durationMs: number): string {
  const first = UNITS.findIndex(([, unitMs]) => durationMs >= unitMs);
  if (first === -1) return '0s';
  let restMs = durationMs;
  const parts = UNITS.slice(first, first + 2).map(([suffix, unitMs]) => {
    const count = Math.floor(restMs / unitMs);
    restMs -= count * unitMs;
    return count === 0 ? '' : `${String(count)}${suffix}`;
  });
  return parts.join('');
}

/** A word of a command that the reader may paste into a shell. */
export function shellWord(text: string): string {
  return /^[\w@%+=:,./-]+$/.test(text) ? text : `'${text.replaceAll("'", `'\\''`)}'`;
}

/** "3 busy, 1 idle". */
export function inWords(counts: Readonly<Record<string, number>>): string {
  return Object.entries(counts)
    .map(([word, count]) => `${count} ${word}`)
    .join(', ');
}

export function tally(words: readonly string[]): string {
  return inWords(countsOf(words));
}

/** `14:05`, in UTC. */
export function clockTime(atMs: number): string {
  return new Date(atMs).toISOString().slice(11, 16);
}
