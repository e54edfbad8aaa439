import { MINUTE_MS, parseDurationMs, SECOND_MS } from '../../model/time.js';
import type { ExpanderName, Range, Settings } from '../settings.js';
import { lastOf, listOf, ValueError, type ValueType } from './field.js';

// The spellings of Go's `strconv.ParseBool`.
const TRUE_SPELLINGS = ['1', 't', 'T', 'true', 'True', 'TRUE'];
export const FALSE_SPELLINGS = ['0', 'f', 'F', 'false', 'False', 'FALSE'];

function parseBoolean(text: string): boolean {
  if (TRUE_SPELLINGS.includes(text)) return true;
  if (FALSE_SPELLINGS.includes(text)) return false;
  throw new ValueError('expected true or false');
}

export function parseInteger(text: string, least = 0): number {
  const value = Number(text);
  if (/^[+-]?\d+$/.test(text) && Number.isSafeInteger(value) && value >= least) return value;
  throw new ValueError(least === -Infinity ? 'expected a whole number' : `expected a whole number, ${least} or more`);
}

const DECIMAL = /^\+?(\d+\.?\d*|\.\d+)(e[+-]?\d+)?$/i;

export function parseNumberUpTo(text: string, most: number): number {
  if (DECIMAL.test(text) && Number(text) <= most) return Number(text);
  throw new ValueError(`expected a number from 0 to ${most}`);
}

/** Zero is refused, since it would stop all growth, where `--max-nodes-total=0` lifts the limit. */
function parseMoney(text: string): number {
  const amount = Number(text);
  if (DECIMAL.test(text) && amount > 0 && Number.isFinite(amount)) return amount;
  throw new ValueError('expected an amount above 0 with no currency sign, such as 12.50; for no limit, leave it out');
}

function parseDuration(text: string): number {
  const durationMs = parseDurationMs(text);
  if (durationMs === undefined) throw new ValueError('expected a duration in h, m or s, such as 90s or 1h30m');
  if (durationMs < 0) throw new ValueError('a duration cannot be negative');
  return durationMs;
}

export function parsePositiveDuration(text: string): number {
  const durationMs = parseDuration(text);
  if (durationMs === 0) throw new ValueError('the duration must be more than zero');
  return durationMs;
}

function parseRange(text: string): Range {
  const [, min, max] = /^(\d+):(\d+)$/.exec(text) ?? [];
  if (min === undefined || max === undefined) throw new ValueError('expected MIN:MAX in whole numbers');
  const bounds = { min: parseInteger(min), max: parseInteger(max) };
  if (bounds.min > bounds.max) throw new ValueError('the minimum is above the maximum');
  return bounds;
}

function parseChoice<T extends string>(text: string, choices: readonly T[]): T {
  const chosen = choices.find((candidate) => candidate === text);
  if (chosen === undefined) throw new ValueError(`expected one of ${choices.join(', ')}`);
  return chosen;
}

/** SQS delays by whole seconds, and EventBridge schedules by whole minutes. */
function parseScanInterval(text: string): number {
  const intervalMs = parsePositiveDuration(text);
  if (intervalMs % (intervalMs < MINUTE_MS ? SECOND_MS : MINUTE_MS) === 0 && intervalMs <= 60 * MINUTE_MS) {
    return intervalMs;
  }
  throw new ValueError('expected whole seconds under a minute, or whole minutes up to an hour');
}

const EXPANDERS: readonly ExpanderName[] = ['least-waste', 'most-pods', 'least-nodes', 'random', 'priority', 'price'];

function parseExpanders(text: string): readonly ExpanderName[] {
  const names = text.split(',').map((name) => name.trim());
  if (names.includes('grpc')) throw new ValueError('the grpc expander is not supported');
  const chain = names.map((name) => parseChoice(name, EXPANDERS));
  if (new Set(chain).size < chain.length) throw new ValueError('an expander is named twice');
  if (chain.slice(0, -1).includes('random')) throw new ValueError('random leaves no tie, so it must come last');
  return chain;
}

function parseObjectName(text: string): string {
  if (text.length <= 253 && /^[a-z0-9]([a-z0-9.-]*[a-z0-9])?$/.test(text)) return text;
  throw new ValueError('expected a Kubernetes name: lower-case letters, digits, "-" and "."');
}

function parseTagSet(text: string): Settings['discovery'][number] {
  const [, tags] = /^asg:tag=(.*)$/.exec(text) ?? [];
  if (tags === undefined) throw new ValueError('expected asg:tag=KEY[=VALUE],...');
  return tags.split(',').map((tag) => {
    const [key = '', ...rest] = tag.split('=');
    if (key === '') throw new ValueError('a tag has no key');
    const value = rest.join('=');
    return value === '' ? { key } : { key, value };
  });
}

function parseNamedGroup(text: string): Settings['explicitGroups'][number] {
  const [, bounds, name] = /^([^:]*:[^:]*):(.+)$/.exec(text) ?? [];
  if (bounds === undefined || name === undefined) throw new ValueError('expected MIN:MAX:NAME');
  return { name, ...parseRange(bounds) };
}

function parseGpuLimit(text: string): Settings['gpuTotal'][number] {
  const [, type, bounds] = /^([^:]+):([^:]*:[^:]*)$/.exec(text) ?? [];
  if (type === undefined || bounds === undefined) throw new ValueError('expected TYPE:MIN:MAX');
  return { type, ...parseRange(bounds) };
}

export function choice<T extends string>(...choices: readonly T[]): ValueType<T> {
  return { ...lastOf('choice', choices.join('|'), (text) => parseChoice(text, choices)), choices };
}

export const toggle = lastOf('boolean', '', parseBoolean);
export const anyText = lastOf('text', 'NAME', (text) => text);
export const objectName = lastOf('text', 'NAME', parseObjectName);
export const count = lastOf('number', 'N', (text) => parseInteger(text));
export const positiveCount = lastOf('number', 'N', (text) => parseInteger(text, 1));
export const integer = lastOf('number', 'N', (text) => parseInteger(text, -Infinity));
export const ratio = lastOf('number', 'RATIO', (text) => parseNumberUpTo(text, 1));
export const percentage = lastOf('number', 'PERCENT', (text) => parseNumberUpTo(text, 100));
export const money = lastOf('number', 'AMOUNT', parseMoney);
export const duration = lastOf('duration', 'DURATION', parseDuration);
export const positiveDuration = lastOf('duration', 'DURATION', parsePositiveDuration);
export const scanInterval = lastOf('duration', 'DURATION', parseScanInterval);
export const range = lastOf('range', 'MIN:MAX', parseRange);
export const expanders = { ...lastOf('chain', 'NAME,...', parseExpanders), choices: EXPANDERS };
export const tagSets = listOf('discovery', 'asg:tag=KEY[=VALUE],...', parseTagSet);
export const namedGroups = listOf('groups', 'MIN:MAX:NAME', parseNamedGroup);

export const gpuLimits: ValueType<Settings['gpuTotal']> = {
  kind: 'gpus',
  syntax: 'TYPE:MIN:MAX',
  isRepeatable: true,
  read: (text, earlier = []) => (text === '' ? earlier : [...earlier, parseGpuLimit(text)]),
};

export const names: ValueType<readonly string[]> = {
  kind: 'names',
  syntax: 'NAME',
  isRepeatable: true,
  read: (text, earlier = []) => [...earlier, ...text.split(',').map((name) => name.trim())].filter(Boolean),
};
