import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { parseAmount, parseExactAmount } from '../../lambda/model/resources.js';

describe('quantities', () => {
  it.each([
    ['cpu', '0.07', 70],
    ['cpu', '.5', 500],
    ['cpu', '100u', 1],
    ['cpu', '1e3', 1_000_000],
    ['cpu', 2, 2000],
    ['memory', '1.5Gi', 1_610_612_736],
    ['memory', '129M', 129_000_000],
    ['memory', '1E', 1e18],
    ['memory', '1E2', 100],
    ['memory', '1500m', 2],
  ])('%s %s is %d', (name, text, amount) => {
    expect(parseAmount(name, text)).toBe(amount);
  });

  it.each(['', 'Gi', '1GB', '1K', '1ki', '1 Gi', '1e', '1e3Mi', '0x10', '1e999', '-1'])('%j is no amount', (text) => {
    expect(parseAmount('memory', text)).toBeUndefined();
  });

  it('reads cores written as a decimal exactly as millicores', () => {
    fc.assert(
      fc.property(fc.nat(1e9), (millis) => {
        const decimal = `${Math.floor(millis / 1000)}.${String(millis % 1000).padStart(3, '0')}`;
        expect([parseAmount('cpu', decimal), parseAmount('cpu', `${millis}m`)]).toEqual([millis, millis]);
      }),
    );
  });

  it('scales by every suffix as whole-number arithmetic does', () => {
    const suffixes = [
      ...[...'kMGTPE'].map((suffix, index) => ({ suffix, factor: 1000n ** BigInt(index + 1) })),
      ...[...'KMGTPE'].map((prefix, index) => ({ suffix: `${prefix}i`, factor: 1024n ** BigInt(index + 1) })),
    ];
    fc.assert(
      fc.property(fc.nat(), fc.constantFrom(...suffixes), (digits, { suffix, factor }) => {
        expect(parseExactAmount('memory', `${digits}${suffix}`)).toBe(Number(BigInt(digits) * factor));
      }),
    );
  });

  it('answers any text with a whole amount or with nothing', () => {
    fc.assert(
      fc.property(fc.stringMatching(/^[-+.0-9eEimkMG]{0,8}$/), (text) => {
        const amount = parseAmount('memory', text) ?? 0;
        expect(Number.isInteger(amount) && amount >= 0).toBe(true);
      }),
    );
  });
});
