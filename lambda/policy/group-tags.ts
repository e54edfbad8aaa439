import type { Settings } from '../config/settings.js';
import { parseDurationMs } from '../model/duration.js';
import type { Taint } from '../model/node.js';
import { parseAmount } from '../model/quantity.js';
import type { Labels } from '../model/selector.js';
import { PRICE_TAG } from '../model/well-known.js';

export type GroupOptions = Pick<
  Settings,
  | 'scaleDownUtilizationThreshold'
  | 'scaleDownGpuUtilizationThreshold'
  | 'scaleDownUnneededTimeMs'
  | 'scaleDownUnreadyTimeMs'
  | 'ignoreDaemonSetsUtilization'
  | 'maxNodeProvisionTimeMs'
  | 'maxNodeStartupTimeMs'
>;

export interface GroupTags {
  readonly labels: Record<string, string>;
  readonly taints: Taint[];
  readonly resources: Record<string, number>;
  readonly options: Partial<GroupOptions>;
  dollarsPerHour?: number;
  readonly problems: string[];
}

const TEMPLATE_TAG = /^k8s\.io\/cluster-autoscaler\/node-template\/([^/]*)\/?(.*)$/;
const EFFECTS = ['NoSchedule', 'PreferNoSchedule', 'NoExecute'] as const;

function parseDecimal(text: string, max: number): number | undefined {
  return /^(\d+\.?\d*|\.\d+)$/.test(text) && Number(text) <= max ? Number(text) : undefined;
}

interface ValueKind {
  readonly parse: (text: string) => number | boolean | undefined;
  readonly expected: string;
}

const RATIO: ValueKind = { parse: (text) => parseDecimal(text, 1), expected: 'a number from 0 to 1' };
const DURATION: ValueKind = {
  parse: (text) => (text.startsWith('-') ? undefined : parseDurationMs(text)),
  expected: 'a duration such as 10m',
};
const BOOLEAN: ValueKind = {
  parse: (text) => (/^(1|t|true)$/i.test(text) ? true : /^(0|f|false)$/i.test(text) ? false : undefined),
  expected: 'true or false',
};

const OPTIONS = new Map<string, readonly [keyof GroupOptions, ValueKind]>([
  ['scaledownutilizationthreshold', ['scaleDownUtilizationThreshold', RATIO]],
  ['scaledowngpuutilizationthreshold', ['scaleDownGpuUtilizationThreshold', RATIO]],
  ['scaledownunneededtime', ['scaleDownUnneededTimeMs', DURATION]],
  ['scaledownunreadytime', ['scaleDownUnreadyTimeMs', DURATION]],
  ['ignoredaemonsetsutilization', ['ignoreDaemonSetsUtilization', BOOLEAN]],
  ['maxnodeprovisiontime', ['maxNodeProvisionTimeMs', DURATION]],
  ['maxnodestartuptime', ['maxNodeStartupTimeMs', DURATION]],
]);

/** Each reader stores the tag, or says what it expected instead. */
type TagReader = (parsed: GroupTags, name: string, value: string) => string | undefined;

const readLabel: TagReader = (parsed, name, value) => {
  parsed.labels[name] = value;
  return undefined;
};

const readTaint: TagReader = (parsed, key, text) => {
  const effect = EFFECTS.find((candidate) => text.endsWith(`:${candidate}`));
  if (!effect) return `VALUE:EFFECT, where the effect is one of ${EFFECTS.join(', ')}`;
  parsed.taints.push({ key, value: text.slice(0, -effect.length - 1), effect });
  return undefined;
};

const readResource: TagReader = (parsed, name, value) => {
  const amount = parseAmount(name, value);
  if (amount === undefined || amount < 0) return 'a quantity such as 4 or 100Gi';
  parsed.resources[name] = amount;
  return undefined;
};

const readOption: TagReader = (parsed, name, text) => {
  const option = OPTIONS.get(name);
  if (!option) return `one of the options ${[...OPTIONS.keys()].join(', ')}`;
  const [setting, kind] = option;
  const value = kind.parse(text);
  if (value === undefined) return kind.expected;
  Object.assign(parsed.options, { [setting]: value });
  return undefined;
};

const READERS = new Map<string, TagReader>([
  ['label', readLabel],
  ['taint', readTaint],
  ['resources', readResource],
  ['autoscaling-options', readOption],
]);

function readTag(parsed: GroupTags, key: string, value: string): string | undefined {
  if (key === PRICE_TAG) {
    parsed.dollarsPerHour = parseDecimal(value.trim(), Infinity);
    return parsed.dollarsPerHour === undefined ? 'dollars an hour, such as 0.096' : undefined;
  }
  const [, section, name] = TEMPLATE_TAG.exec(key) ?? [];
  if (section === undefined) return undefined;
  const reader = READERS.get(section);
  return reader && name ? reader(parsed, name, value) : `a key that ends in ${[...READERS.keys()].join('|')}/NAME`;
}

export function parseGroupTags(tags: Labels): GroupTags {
  const parsed: GroupTags = { labels: {}, taints: [], resources: {}, options: {}, problems: [] };
  for (const [key, value] of Object.entries(tags)) {
    const expected = readTag(parsed, key, value);
    if (expected !== undefined) parsed.problems.push(`The tag ${key}=${value} is passed over: expected ${expected}.`);
  }
  return parsed;
}
