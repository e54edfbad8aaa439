import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { formatDuration, parseDurationMs } from '../../lambda/model/time.js';

describe('durations', () => {
  it.each([
    ['0', 0],
    ['-0s', 0],
    ['1h30m', 5_400_000],
    ['1.5h', 5_400_000],
    ['.5s', 500],
    ['-5m', -300_000],
    ['+300ms', 300],
    ['1500µs', 2],
  ])('%s is %d ms', (text, ms) => {
    expect(parseDurationMs(text)).toBe(ms);
  });

  it.each(['', '10', 's', '1d', '1h 30m', '1h-5m', '5m ', '1H', '2562048h'])(
    '%j is refused, as Go refuses it',
    (text) => {
      expect(parseDurationMs(text)).toBeUndefined();
    },
  );

  it('are written without zero terms', () => {
    expect([0, 250, 90_000, 3_600_000].map(formatDuration)).toEqual(['0s', '0.25s', '1m30s', '1h']);
  });

  it('read back as they were written', () => {
    fc.assert(
      fc.property(fc.integer({ min: -1e12, max: 1e12 }), (ms) => {
        expect(parseDurationMs(formatDuration(ms))).toBe(ms);
      }),
    );
  });

  it('add up their terms, in any order', () => {
    const term = fc.tuple(
      fc.nat(10_000),
      fc.constantFrom(...Object.entries({ h: 3_600_000, m: 60_000, s: 1000, ms: 1 })),
    );
    fc.assert(
      fc.property(fc.array(term, { minLength: 1 }), (terms) => {
        const text = terms.map(([amount, [unit]]) => `${amount}${unit}`).join('');
        expect(parseDurationMs(text)).toBe(terms.reduce((total, [amount, [, ms]]) => total + amount * ms, 0));
      }),
    );
  });
});
