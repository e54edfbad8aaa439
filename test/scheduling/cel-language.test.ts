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
    `-7 / 2 == -3 && -7 % 2 == -1 && -9223372036854775807 < 9223372036854775807`,
    `int('-12') == -12 && int(2.9) == 2 && double('1e3') == 1000.0 && string(gpu.index) == '2' && bool('true')`,
    `[1, 'a'] != [1, 2] && !(1 in {'1': true}) && {1: 'a'}.all(key, key == 1)`,
    `type(gpu.index) == int && type(gpu.model) != int`,
  ],
  quantities: [
    `memory == quantity('81920Mi') && memory.isGreaterThan(quantity('80G')) && memory.isLessThan(quantity('1Ti'))`,
    `memory in [quantity('1'), quantity('80Gi')] && memory != quantity('1')`,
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
    `gpu.firmware != '8.6.1' && !('8.6.1' == gpu.firmware) && !(gpu.firmware == null)`,
  ],
  strings: [
    `gpu.model.lowerAscii() == 'tide a100' && gpu.model.upperAscii() == 'TIDE A100' && gpu.model.contains('A1')`,
    `'aéb'.size() == 3 && 'aéb'.charAt(2) == 'b' && 'aéb'.indexOf('b') == 2 && 'z' < 'é'`,
    `'abab'.lastIndexOf('a') == 2 && 'abcd'.substring(1, 3) == 'bc'`,
    `'a,b,c'.split(',', 2) == ['a', 'b,c'] && ['a', 'b'].join('-') == 'a-b' && ' a\\n'.trim() == 'a'`,
    `'aa'.replace('a', '$&') == '$&$&' && 'ab'.replace('', '-') == '-a-b-'`,
  ],
  'regular expressions': [
    `gpu.model.matches('(?i)a[[:digit:]]+$') && !gpu.model.matches('^A')`,
    `gpu.model.find('[0-9]+') == '100' && gpu.model.find('z') == ''`,
    `matches(gpu.model, '^Tide') && !gpu.model.matches(r'\\Aide')`,
    `!'${'a'.repeat(60)}!'.matches('^(a+)+$')`,
  ],
  optionals: [
    `gpu.?profile.orValue('none') == 'none' && gpu[?'index'].value() == 2 && !gpu.?profile.size.hasValue()`,
    `gpu.?profile.or(optional.of(1)).value() == 1 && !optional.none().hasValue()`,
    `gpu.index.orValue(0) == 2`,
  ],
  'lists and comprehensions': [
    `[1, 2, 1].lastIndexOf(1) == 2 && ['a'].indexOf('b') == -1 && lists.range(2) + [2] == [0, 1, 2]`,
    `sets.contains([1, 2], [2]) && !sets.intersects([1], [2])`,
    `sets.equivalent([1, 1], [1]) && [1, 2, 3].filter(n, n > 1).map(n, n < 3, n * 2) == [4]`,
    `[0, 1].exists(n, 1 / n == 1) && ![0, 1].all(n, 1 / n == 0)`,
    `gpu.exists(name, name == 'index' && gpu[name] == 2)`,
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
    [`gpu.model`, 'the result is not a bool'],
    [`gpu.model > 1`, 'no such overload: string > int'],
    [`gpu.firmware == '8.6.1'`, 'no such overload: == on a version and another type'],
    [`gpu.firmware.isLessThan(memory)`, `found no matching overload for 'Semver.isLessThan(Quantity)'`],
    [`memory == memory.add(0)`, 'no such overload: == on a quantity and another type'],
    [`memory == quantity('80GB')`, 'invalid quantity: 80GB'],
    [`gpu.firmware == semver('8.6')`, 'invalid semantic version: 8.6'],
    [`gpu.model.matches('(' + '')`, 'invalid regular expression: ('],
    [`9223372036854775807 + gpu.index > 0`, 'integer overflow: 9223372036854775809'],
    [`[1][gpu.index] == 1`, 'no such key: index out of bounds, index 2 >= size 1'],
    [`memory.unscaled > 0`, 'no such key: unscaled'],
    [`gpu.firmware.constructor == 1`, 'no such key: constructor'],
    [`memory.exists(name, true)`, 'exists() needs a list or a map'],
    [`int('') == 0`, 'not an int: '],
    [`cel.bind(used, gpu.profile, used == 'x')`, 'no such key: profile'],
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
    [`isIP(gpu.model) || gpu.profile == 'x'`, 'the CEL function isIP()'],
    [`_step(true)`, 'the CEL function _step()'],
    [`cel.constructor == 1`, 'the CEL name cel'],
    [`duration('1s') > duration('0s')`, 'the CEL function duration()'],
    [`[2, 1].sort() == [1, 2]`, 'the CEL function sort()'],
    [`gpu.model.findAll('[0-9]') == []`, 'the CEL function findAll()'],
    [`gpu.exists(name, value, value == 2)`, 'the CEL function exists()'],
    [`gpu.?index.optMap(n, n + 1).hasValue()`, 'the CEL function optMap()'],
    [`'abab'.indexOf('a', 9) == -1`, 'the CEL function indexOf()'],
    [`gpu.?index == optional.of(2)`, 'a comparison of CEL optionals'],
    [`[memory] == [dyn('a')]`, 'nested quantities'],
    [`'É'.lowerAscii() == 'É'`, 'lowerAscii() on text beyond ASCII'],
    [`'\\u0085'.trim() == ''`, 'trim() on text beyond ASCII'],
    [`'a😀b'.indexOf('b') == 2`, 'a character beyond U+FFFF'],
    [`-(-9223372036854775807 - 1) > 0`, 'a CEL int of 2^63'],
    [`dyn(9007199254740993) == 9007199254740992.0`, 'a CEL double beyond 2^53'],
    [`double('0b1') == 1.0`, 'the CEL double'],
    [`string(1e6) == '1e+06'`, 'string() on a double'],
    [`bool('T')`, 'a CEL selector that its library refuses'],
    [`{1: true}[dyn(1.0)]`, 'a CEL index of an unusual type'],
    [`{'a': 1, 'a': 2}.a == 2`, 'a repeated key'],
    [`device.pool == 'a'`, 'a device field'],
    [`device.attributes['bus.example.com'].serial > 0`, 'an integer attribute beyond 2^53'],
    [`isQuantity('1e999999999')`, 'a quantity as large or small as 1e999999999'],
  ])('is unmodelled: %s', (expression, message) => {
    expect(evaluate(expression)).toEqual({ kind: 'unmodelled', message: expect.stringContaining(message) });
  });
});
