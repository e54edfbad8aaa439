import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import type { DeviceProperties } from '../../lambda/model/devices.js';
import { DeviceSelectors } from '../../lambda/scheduling/cel/device-selectors.js';

const GPU = `device.attributes['gpu']`;

function gpus(count: number): DeviceProperties[] {
  return Array.from({ length: count }, (_, index) => ({
    driver: 'gpu',
    attributes: { 'gpu/uuid': `GPU-${index}`, 'gpu/index': index % 4 },
    capacity: {},
  }));
}

function judge(expression: string, devices = gpus(1)) {
  const meter = { work: 0 };
  const selectors = new DeviceSelectors(meter);
  const verdicts = devices.map((device) => selectors.matches(expression, device));
  return { verdicts, work: meter.work, meter, selectors };
}

/** Binds `x` to the seed, and then to the step, again and again. */
function grown(seed: string, step: string, times: number, test = 'x.size() > 0'): string {
  return `cel.bind(x, ${seed}, ${`cel.bind(x, ${step}, `.repeat(times)}${test}${')'.repeat(times + 1)}`;
}

describe('the cost of a CEL selector', () => {
  it.each([
    ['nested loops', `cel.bind(r, lists.range(99), r.all(a, r.all(b, r.all(c, r.all(d, true)))))`],
    ['a huge range', `lists.range(9000000000000).size() > 0 || true`],
    ['a doubling string', grown(`'ab'`, 'x + x', 40)],
    ['a doubling list', grown('[1]', 'x + x', 40)],
    ['replace()', grown(`'aaaaaaaa'`, `x.replace('a', x)`, 9)],
    ['join()', grown(`'aaaaaaaa'`, `x.split('').join(x)`, 9)],
    ['comparing shared lists', grown('[1]', '[x, x]', 40, 'x == x')],
    ['nested maps', grown('1', '{1: x, 2: x}', 20)],
    ['optional indexes past the end', `lists.range(1500).all(n, [true][?1].orValue(true))`],
    ['absorbed errors', `lists.range(3000).exists(n, 1 / 0 == n) || true`],
    ['a bound value that is never used', `cel.bind(unused, lists.range(999999), true)`],
    ['a pattern with counts', `'a'.matches('(${'[a-z]'.repeat(50)}){1000}')`],
    ['a long scan', grown(`'ab'`, 'x + x', 12, `x.matches('[ab]{900}c')`)],
  ])('stops %s', (_, expression) => {
    const { verdicts, work } = judge(expression);
    expect(verdicts).toEqual([{ kind: 'unmodelled', message: 'a CEL selector that is this costly' }]);
    expect(work).toBeLessThan(110_000);
  });

  it.each([
    [`'${'a'.repeat(10_240)}' == ''`, 'a CEL expression of over 10 KiB'],
    [`${'('.repeat(200)}true${')'.repeat(200)}`, 'a CEL expression nested over 100 deep'],
    [`${'!'.repeat(10_000)}true`, 'a CEL expression nested over 100 deep'],
    [`${'1+'.repeat(4000)}1 > 0`, 'a CEL expression nested over 100 deep'],
    [`'a'.matches(r'(?i)[b-\\x{1e900}]')`, 'a regular expression that ignores case in a range beyond ASCII'],
  ])('refuses oversized text %#', (expression, message) => {
    expect(judge(expression).verdicts).toEqual([{ kind: 'unmodelled', message }]);
  });

  it('allows a long chain of alternatives', () => {
    expect(judge(`${'false || '.repeat(1000)}true`).verdicts).toEqual([true]);
  });

  it('gives up on one costly selector over many unlike devices, and keeps its earlier verdicts', () => {
    const devices = gpus(8000);
    const costly = `lists.range(1000).all(n, ${GPU}.uuid != string(n))`;
    const { verdicts, work, selectors } = judge(costly, devices);
    expect(verdicts.at(-1)).toEqual({ kind: 'unmodelled', message: expect.stringContaining('unlike devices') });
    expect(work).toBeLessThan(2_110_000);
    expect(selectors.matches(costly, devices[0]!)).toBe(true);
    expect(selectors.matches(`${GPU}.index == 3`, devices.at(-1)!)).toBe(true);
  });

  it('has room to judge each of many devices by its uuid', () => {
    const { verdicts } = judge(`${GPU}.uuid in ['GPU-1', 'GPU-7999']`, gpus(8000));
    expect(verdicts.filter((verdict) => verdict !== false)).toEqual([true, true]);
  });

  it('is the same in every instance', () => {
    const expression = `${GPU}.uuid.matches('^GPU-[0-3]$')`;
    expect(judge(expression, gpus(9)).work).toBe(judge(expression, gpus(9)).work);
  });
});

describe('like devices', () => {
  it('cost nothing, however they differ in what the selector does not read', () => {
    const expression = `cel.bind(gpu, ${GPU}, gpu['in' + 'dex'] < 2)`;
    expect(judge(expression, gpus(8000)).work).toBe(judge(expression, gpus(4)).work);
  });

  it('cost nothing a second time, even if the selector lists their attributes', () => {
    const devices = gpus(50);
    const expression = `${GPU}.exists(name, name == 'uuid')`;
    const { work, meter, selectors } = judge(expression, devices);
    expect(devices.every((device) => selectors.matches(expression, device) === true)).toBe(true);
    expect(meter.work).toBe(work);
  });

  it('get the verdicts that each would get alone', () => {
    const names = fc.constantFrom('gpu/a', 'gpu/b', 'nic/a');
    const device = fc.record({
      driver: fc.constantFrom('gpu', 'nic'),
      attributes: fc.dictionary(names, fc.constantFrom(1, '1', true, 'true', 'b', '1.0.0', { version: '1.0.0' })),
      capacity: fc.dictionary(names, fc.constantFrom('1', '2Gi')),
      allowsMultipleAllocations: fc.boolean(),
    });
    const expression = fc.constantFrom(
      `${GPU}.a == '1.0.0' || ${GPU}.b == 1`,
      `${GPU}[${GPU}.a] == true`,
      `has(device.attributes[device.driver].a) != device.allowMultipleAllocations`,
      `'nic' in device.attributes && ${GPU}.size() == 1`,
      `${GPU} == device.attributes['nic']`,
      `device.capacity.all(domain, device.capacity[domain].exists(name, device.capacity[domain][name] == quantity('1')))`,
    );
    fc.assert(
      fc.property(expression, fc.array(device, { minLength: 30 }), (text, devices) => {
        expect(judge(text, devices).verdicts).toEqual(devices.map((each) => judge(text, [each]).verdicts[0]));
      }),
      { numRuns: 30 },
    );
  });
});
