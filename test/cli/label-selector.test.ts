import { expect, it } from 'vitest';
import { parseLabelSelector } from '../../cli/label-selector.js';
import { matchesSelector } from '../../lambda/model/selector.js';
import { ebbtide } from './support.js';

const NODES = {
  old: { 'example.com/pool': 'old', cores: '4', spot: '' },
  new: { 'example.com/pool': 'new', cores: '16', in: 'notin' },
  bare: {},
};

it.each([
  ['example.com/pool=old', 'old'],
  [' example.com/pool == old ', 'old'],
  ['example.com/pool!=old', 'new bare'],
  ['example.com/pool in (old, new)', 'old new'],
  ['example.com/pool notin(old,other)', 'new bare'],
  ['example.com/pool in (old,new),cores notin (4,8),cores', 'new'],
  ['spot', 'old'],
  ['! spot', 'new bare'],
  ['spot=', 'old'],
  ['spot=,cores', 'old'],
  ['spot in ()', 'old'],
  ['spot in (a,,b)', 'old'],
  ['cores>4', 'new'],
  ['cores<16', 'old'],
  ['in in (notin)', 'new'],
  ['constructor', ''],
])('%s selects: %s', (text, names) => {
  const selected = Object.entries(NODES).filter(([, labels]) => matchesSelector(parseLabelSelector(text), labels));
  expect(selected.map(([name]) => name).join(' ')).toBe(names);
});

it.each([
  [' ', 'It is empty'],
  ['a=b,', 'A comma needs a requirement on each side'],
  ['a b', '"a b" is none of KEY, !KEY'],
  ['a in b', '"a in b" is none of'],
  ['a in (b', '"a in (b" is none of'],
  ['a=(b,c)', '"a=(b,c)" is none of'],
  ['!a=b', '"!a=b" is none of'],
  ['=b', '"=b" is none of'],
  ['a/b/c', '"a/b/c" is no label key'],
  ['Example.com/a', '"Example.com/a" is no label key'],
  ['a=b*', '"b*" is no label value'],
  ['a in (b c)', '"b c" is no label value'],
  [`a=${'b'.repeat(64)}`, 'is no label value'],
  ['a>1.5', 'a can only be compared with a whole number, not "1.5"'],
])('refuses %j before it connects', async (text, message) => {
  expect(await ebbtide(['drain', `--selector=${text}`])).toMatchObject({
    code: 2,
    stderr: expect.stringContaining(message),
  });
});
