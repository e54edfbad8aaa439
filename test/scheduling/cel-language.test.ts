import { describe, expect, it } from 'vitest';
import type { DeviceProperties } from '../../lambda/model/devices.js';
import { DeviceSelectors } from '../../lambda/scheduling/cel/device-selectors.js';

const GPU: DeviceProperties = {
  driver: 'gpu.example.com',
  attributes: {
    'gpu.example.com/model': 'Tide A100',
    'gpu.example.com/index': 2,
    'gpu.example.com/healthy': true,
    'gpu.example.com/firmware': { version: '8.6.1' },
    'bus.example.com/constructor': 'acme',
    'bus.example.com/serial': 2 ** 60,
  },
  capacity: { 'gpu.example.com/memory': '80Gi' },
};

/** `gpu` stands for the driver's attributes, and `memory` for its capacity. */
function evaluate(body: string) {
  const expression = `cel.bind(gpu, device.attributes['gpu.example.com'],
    cel.bind(memory, device.capacity['gpu.example.com'].memory, ${body}))`;
  return new DeviceSelectors({ work: 0 }).matches(expression, GPU);
}

const TRUTHS = {
  'the device': [
    `device.driver == 'gpu.example.com' && !device.allowMultipleAllocations`,
    `gpu.healthy && gpu['index'] == 2 && gpu['mod' + 'el'] == 'Tide A100'`,
    `device.attributes['other'].size() == 0 && device.capacity['other'] == {}`,
    `'gpu.example.com' in device.attributes && !('other' in device.attributes) && has(device.attributes.other)`,
    `has(gpu.model) && !has(gpu.profile) && 'model' in gpu && !('profile' in gpu)`,
    `device.attributes.size() == 2 && gpu.exists_one(name, name == 'index')`,
    `!has(gpu.constructor) && !('__proto__' in gpu) && !has({'a': 1}.toString) && {'__proto__': 1}['__proto__'] == 1`,
    `device.attributes['bus.example.com'].constructor == 'acme'`,
  ],
  logic: [
    `(gpu.profile == 'x' || true) && !(gpu.profile == 'x' && false)`,
    `(isURL('x') || true) && !(false && isURL('x'))`,
    `gpu.healthy ? true : gpu.profile`,
    `cel.bind(unused, gpu.profile, true) && cel.bind(gpu, gpu.index, gpu == 2)`,
    `!(gpu.profile in [])`,
    `true == (1 < 2) && (true == true) in [true]`,
  ],
  numbers: [
    `gpu.index == 2.0 && gpu.index < 2.5 && gpu.index in [2.0] && gpu.index != '2'`,
    `-7 / 2 == -3 && -7 % 2 == -1 && -9223372036854775808 < 9223372036854775807`,
    `int('-12') == -12 && int(2.9) == 2 && double('1e3') == 1000.0 && string(gpu.index) == '2' && bool('T')`,
    `type(gpu.index) == int && type(gpu.model) != int`,
  ],
  quantities: [
    `memory == quantity('81920Mi') && memory.isGreaterThan(quantity('80G')) && memory.isLessThan(quantity('1Ti'))`,
    `quantity('9007199254740993').compareTo(quantity('9007199254740992')) == 1`,
    `quantity('0.1').add(quantity('0.2')) == quantity('300m') && memory.sub(1).asInteger() == 85899345919`,
    `quantity('0.1n') == quantity('1n') && quantity('16Ei') == quantity('9223372036854775807')`,
    `quantity('2k').isInteger() && !quantity('1000m').isInteger() && !quantity('1.5Gi').isInteger()`,
    `sign(quantity('-1m')) == -1 && quantity('1.5k').asApproximateFloat() == 1500.0`,
    `isQuantity('1e3') && !isQuantity('1K') && !isQuantity('') && !isQuantity(' 1')`,
  ],
  versions: [
    `gpu.firmware == semver('8.6.1+build') && gpu.firmware.isGreaterThan(semver('8.6.1-rc.1'))`,
    `[gpu.firmware.major(), gpu.firmware.minor(), gpu.firmware.patch()] == [8, 6, 1]`,
    `semver('1.0.0-2').isLessThan(semver('1.0.0-10')) && semver('1.0.0-10').compareTo(semver('1.0.0-a')) == -1`,
    `semver('v01.2', true) == semver('1.2.0') && !isSemver('1.2-rc', true) && !isSemver('01.2.3')`,
    `gpu.firmware != '8.6.1' && !('8.6.1' == gpu.firmware)`,
  ],
  strings: [
    `gpu.model.lowerAscii() == 'tide a100' && 'é'.upperAscii() == 'é' && gpu.model.contains('A1')`,
    `'a😀b'.size() == 3 && 'a😀b'.charAt(2) == 'b' && 'a😀b'.indexOf('b') == 2 && '\\uffff' < '😀'`,
    `'abab'.lastIndexOf('a') == 2 && 'abab'.indexOf('a', 9) == -1 && 'abcd'.substring(1, 3) == 'bc'`,
    `'a,b,c'.split(',', 2) == ['a', 'b,c'] && ['a', 'b'].join('-') == 'a-b' && ' a\\n'.trim() == 'a'`,
    `'aaa'.replace('a', '$&', 2) == '$&$&a' && 'ab'.replace('', '-') == '-a-b-' && strings.quote('"') == '"\\\\""'`,
  ],
  'regular expressions': [
    `gpu.model.matches('(?i)a[[:digit:]]+$') && !gpu.model.matches('^A')`,
    `gpu.model.find('[0-9]+') == '100' && gpu.model.find('z') == ''`,
    `'1 22 3'.findAll('[0-9]+', 2) == ['1', '22'] && 'baac'.findAll('a*') == ['', 'aa', '']`,
    `!'${'a'.repeat(60)}!'.matches('^(a+)+$')`,
  ],
  optionals: [
    `gpu.?profile.orValue('none') == 'none' && gpu[?'index'].value() == 2 && !gpu.?profile.size.hasValue()`,
    `gpu.?profile.or(optional.of(1)).optMap(n, n + 1) == optional.of(2) && [1, 2].last().value() == 2`,
    `gpu.index.orValue(0) == 2`,
  ],
  'lists and comprehensions': [
    `[3, 1, 2].sort() == [1, 2, 3] && [1, 2].isSorted() && [1, 2].sum() == 3 && [2, 1].min() < [2, 1].max()`,
    `[1, 2, 1].lastIndexOf(1) == 2 && [[1], [1, 2]].flatten().distinct().reverse() == [2, 1]`,
    `lists.range(4).slice(1, 3) == [1, 2] && sets.contains([1, 2], [2]) && !sets.intersects([1], [2])`,
    `sets.equivalent([1, 1], [1]) && [1, 2, 3].filter(n, n > 1).map(n, n < 3, n * 2) == [4]`,
    `[0, 1].exists(n, 1 / n == 1) && ![0, 1].all(n, 1 / n == 0)`,
    `gpu.exists(name, value, name == 'index' && value == 2) && [5].transformList(i, n, i + n) == [5]`,
    `{'a': 1, 'b': 2}.transformMap(key, n, n > 1, n + 1) == {'b': 3}`,
  ],
};

describe.each(Object.entries(TRUTHS))('CEL on %s', (_, expressions) => {
  it.each(expressions)('%s', (expression) => {
    expect([evaluate(expression), evaluate(`!(${expression})`)]).toEqual([true, false]);
  });
});

describe('a CEL selector that has no answer', () => {
  it.each([
    [`gpu.profile == 'x' || false`, 'no such key: profile'],
    [`device.attributes['other'].model == 'x'`, 'no such key: model'],
    [`gpu.constructor.name == 'Object'`, 'no such key: constructor'],
    [`gpu.model.length == 9`, 'no such key: length'],
    [`gpu.model`, 'the result is of type string, not bool'],
    [`gpu.model > 1`, 'no such overload: > on string, int'],
    [`gpu.firmware == '8.6.1'`, 'no such overload: == on semver, string'],
    [`gpu.firmware.isLessThan(memory)`, 'no such overload: isLessThan() on semver, quantity'],
    [`memory == memory.add(0)`, 'no such overload: == on quantity, quantity'],
    [`memory == quantity('80GB')`, 'invalid quantity: 80GB'],
    [`gpu.firmware == semver('8.6')`, 'invalid semantic version: 8.6'],
    [`gpu.model.matches('(' + '')`, 'invalid regular expression: ('],
    [`9223372036854775807 + gpu.index > 0`, 'integer overflow'],
    [`[1][gpu.index] == 1`, 'index out of bounds: 2'],
    [`[1, 0].exists_one(n, 1 / n == 1)`, 'division by zero'],
  ])('fails in the scheduler too: %s', (expression, message) => {
    expect(evaluate(expression)).toEqual({ kind: 'error', message });
  });

  it.each([
    [`url('https://a').getHost() == 'a'`, 'the CEL function url()'],
    [`gpu.profile == 'x' || isIP(gpu.model)`, 'the CEL function isIP()'],
    [`format.dns1123Label().validate(gpu.model).hasValue()`, 'the CEL function format.dns1123Label()'],
    [`'%d'.format([1]) == '1'`, 'the CEL function format()'],
    [`gpu.model.constructor('x')`, 'the CEL function constructor()'],
    [`globalThis == null`, 'the CEL name globalThis'],
    [`gpu.index == 2u`, 'the CEL types uint and bytes'],
    [`[?gpu.?index] == [2]`, 'the CEL syntax at character'],
    [`gpu.index == 2 in [true]`, 'the CEL operators == and in in one chain'],
    [`false == (1) in [true]`, 'the CEL operators == and in in one chain'],
    [`r'\\'' == '' // '\n`, 'a CEL string with a raw'],
    [`device.pool == 'a'`, 'a device field'],
    [`device.attributes['bus.example.com'].serial > 0`, 'an integer attribute beyond 2^53'],
    [`isQuantity('1e999999999')`, 'a quantity as large or small as 1e999999999'],
  ])('is unmodelled: %s', (expression, message) => {
    expect(evaluate(expression)).toEqual({ kind: 'unmodelled', message: expect.stringContaining(message) });
  });
});
