import { Cron } from 'croner';
import { parseAmount, type Resources } from '../../model/resources.js';
import type { Headroom, ScheduledMinimum, Settings, TimeWindow } from '../settings.js';
import { lastOf, listOf, ValueError } from './field.js';
import { parseInteger, parsePositiveDuration } from './value-types.js';

type Pairs = ReadonlyMap<string, string>;

const WINDOW_KEYS = ['cron', 'duration', 'time-zone'];
const RESOURCE_NAME = /^(cpu|memory|ephemeral-storage|hugepages-.+|.+\/.+)$/;

/** A comma ends a value only before another `key=`, so a cron list such as `8,12` stays whole. */
function parsePairs(text: string, isKnown: (key: string) => boolean): Pairs {
  const pairs = new Map<string, string>();
  for (const pair of text.split(/,(?=[^,=]+=)/)) {
    const [, key, value] = /^([^=]+)=(.+)$/.exec(pair.trim()) ?? [];
    if (key === undefined || value === undefined) throw new ValueError('expected KEY=VALUE,...');
    if (!isKnown(key)) throw new ValueError(`${JSON.stringify(key)} is not one of its keys`);
    if (pairs.has(key)) throw new ValueError(`${key}= is given twice`);
    pairs.set(key, value);
  }
  return pairs;
}

function required<T>(pairs: Pairs, key: string, parse: (text: string) => T): T {
  const text = pairs.get(key);
  if (text === undefined) throw new ValueError(`${key}= is missing`);
  try {
    return parse(text);
  } catch (error) {
    throw new ValueError(`${key}: ${(error as Error).message}`);
  }
}

function parseCron(cron: string): string {
  if (!/^(@[a-z]+|[^\s:]+(\s+[^\s:]+){4})$/.test(cron)) {
    throw new ValueError('expected five fields: minute, hour, day, month, weekday');
  }
  if (new Cron(cron).nextRun(new Date(0)) === null) throw new ValueError('it never fires');
  return cron;
}

function parseTimeZone(timezone: string): string {
  try {
    new Cron('@daily', { timezone }).nextRun(new Date(0));
    return timezone;
  } catch {
    throw new ValueError('expected a time zone such as Europe/Berlin');
  }
}

function windowOf(pairs: Pairs): TimeWindow {
  return {
    cron: required(pairs, 'cron', parseCron),
    durationMs: required(pairs, 'duration', parsePositiveDuration),
    timeZone: pairs.has('time-zone') ? required(pairs, 'time-zone', parseTimeZone) : 'UTC',
  };
}

function parseRequest(resource: string, text: string): number {
  const amount = parseAmount(resource, text);
  if (amount === undefined || amount <= 0) throw new ValueError('expected a quantity above zero, such as 500m or 2Gi');
  return amount;
}

function requestsOf(pairs: Pairs): Resources {
  const resources = [...pairs.keys()].filter((key) => RESOURCE_NAME.test(key));
  return Object.fromEntries(resources.map((key) => [key, required(pairs, key, (text) => parseRequest(key, text))]));
}

function parseHeadroom(text: string): Headroom {
  const keys = ['group', 'nodes', 'pods', ...WINDOW_KEYS];
  const pairs = parsePairs(text, (key) => keys.includes(key) || RESOURCE_NAME.test(key));
  const requests = requestsOf(pairs);
  if (pairs.has('nodes') === pairs.has('pods')) throw new ValueError('give either nodes= or pods=');
  if (pairs.has('pods') !== Object.keys(requests).length > 0) {
    throw new ValueError('pods= and requests (cpu=, memory=, ...) go together');
  }
  return {
    group: required(pairs, 'group', String),
    nodes: pairs.has('nodes') ? required(pairs, 'nodes', parseInteger) : 0,
    pods: pairs.has('pods') ? required(pairs, 'pods', parseInteger) : 0,
    requests,
    ...(WINDOW_KEYS.some((key) => pairs.has(key)) && { window: windowOf(pairs) }),
  };
}

function parseMinimum(text: string): ScheduledMinimum {
  const pairs = parsePairs(text, (key) => ['group', 'min-size', ...WINDOW_KEYS].includes(key));
  return {
    group: required(pairs, 'group', String),
    minSize: required(pairs, 'min-size', parseInteger),
    window: windowOf(pairs),
  };
}

function parseWindow(text: string): TimeWindow {
  return windowOf(parsePairs(text, (key) => WINDOW_KEYS.includes(key)));
}

function parseBudget(text: string): NonNullable<Settings['disruptionBudget']> {
  if (/^\d+$/.test(text)) return { amount: parseInteger(text), unit: 'nodes' };
  if (/^(\d{1,2}|100)%$/.test(text)) return { amount: parseInt(text), unit: 'percent' };
  throw new ValueError('expected a count of nodes, or a whole percentage up to 100%');
}

export const headroom = listOf('headroom', 'KEY=VALUE,...', parseHeadroom);
export const minimums = listOf('minimums', 'KEY=VALUE,...', parseMinimum);
export const windows = listOf('windows', 'KEY=VALUE,...', parseWindow);
export const budget = lastOf('budget', 'N|N%', parseBudget);
