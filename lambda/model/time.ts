export const SECOND_MS = 1000;
export const MINUTE_MS = 60 * SECOND_MS;
export const HOUR_MS = 60 * MINUTE_MS;
export const DAY_MS = 24 * HOUR_MS;

export function isoTime(atMs: number): string {
  return new Date(atMs).toISOString().replace(/\.\d+Z$/, 'Z');
}

const UNIT_MS: Readonly<Record<string, number>> = {
  ns: 1e-6,
  us: 1e-3,
  µs: 1e-3,
  μs: 1e-3,
  ms: 1,
  s: 1000,
  m: 60_000,
  h: 3_600_000,
};

const TERM = /(\d+(?:\.\d*)?|\.\d+)(ns|us|µs|μs|ms|s|m|h)/gy;

/** Go counts nanoseconds in 64 bits. */
const LONGEST_MS = 2 ** 63 / 1e6;

/** Reads Go's syntax (`90s`, `1h30m`, `1.5h`, `-5m`, `0`), to the nearest millisecond. */
export function parseDurationMs(goDuration: string): number | undefined {
  const unsigned = goDuration.replace(/^[+-]/, '');
  if (unsigned === '0') return 0;
  let totalMs = 0;
  let readLength = 0;
  for (const [term, amount, unit = ''] of unsigned.matchAll(TERM)) {
    totalMs += Number(amount) * (UNIT_MS[unit] ?? 0);
    readLength += term.length;
  }
  if (readLength === 0 || readLength < unsigned.length || totalMs > LONGEST_MS) return undefined;
  const roundedMs = Math.round(totalMs);
  return goDuration.startsWith('-') && roundedMs > 0 ? -roundedMs : roundedMs;
}

/** Go's syntax without its zero terms: `3h`, `1m30s`, `0.25s`, `0s`. Exact to the millisecond. */
export function formatDuration(ms: number): string {
  const wholeMs = Math.round(Math.abs(ms));
  if (wholeMs === 0) return '0s';
  const terms = [
    { amount: Math.floor(wholeMs / 3_600_000), unit: 'h' },
    { amount: Math.floor(wholeMs / 60_000) % 60, unit: 'm' },
    { amount: (wholeMs % 60_000) / 1000, unit: 's' },
  ];
  const text = terms.map(({ amount, unit }) => (amount > 0 ? `${amount}${unit}` : '')).join('');
  return ms < 0 ? `-${text}` : text;
}
