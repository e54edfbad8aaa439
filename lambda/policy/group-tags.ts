import { ValueError } from '../config/schema/field.js';
import { FIELDS } from '../config/schema/schema.js';
import { parseNumberUpTo } from '../config/schema/value-types.js';
import type { Settings } from '../config/settings.js';
import type { Taint } from '../model/taint.js';
import { parseAmount } from '../model/resources.js';
import type { Labels } from '../model/selector.js';
import { PRICE_TAG } from '../model/well-known.js';

/** The settings that a group's tags may override. Each tag is named as its flag, without the hyphens. */
const OPTION_NAMES = [
  'scaleDownUtilizationThreshold',
  'scaleDownGpuUtilizationThreshold',
  'scaleDownUnneededTimeMs',
  'scaleDownUnreadyTimeMs',
  'ignoreDaemonSetsUtilization',
  'maxNodeProvisionTimeMs',
  'maxNodeStartupTimeMs',
] as const;
const OPTIONS = new Map(OPTION_NAMES.map((name) => [FIELDS[name].flag.replaceAll('-', ''), name]));

export type GroupOptions = Pick<Settings, (typeof OPTION_NAMES)[number]>;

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
const MAX_DOLLARS_PER_HOUR = 1_000_000;

function expected(what: string): never {
  throw new ValueError(`expected ${what}`);
}

/** The effect may stand alone and be spelt as EKS spells it, and the value may repeat the key, as on a command line. */
function parseTaint(key: string, text: string): Taint {
  const colonAt = text.lastIndexOf(':');
  const spelt = text
    .slice(colonAt + 1)
    .replaceAll(/[\s_-]/g, '')
    .toLowerCase();
  const effect =
    EFFECTS.find((each) => each.toLowerCase() === spelt) ??
    expected(`VALUE:EFFECT, where the effect is one of ${EFFECTS.join(', ')}`);
  const value = text.slice(0, Math.max(0, colonAt)).trim();
  return { key, value: value.startsWith(`${key}=`) ? value.slice(key.length + 1) : value, effect };
}

function readTag(parsed: GroupTags, key: string, text: string): void {
  const [, section, name = ''] = TEMPLATE_TAG.exec(key) ?? [];
  if (key === PRICE_TAG) {
    parsed.dollarsPerHour = parseNumberUpTo(text.trim(), MAX_DOLLARS_PER_HOUR);
  } else if (name && section === 'label') {
    parsed.labels[name] = text;
  } else if (name && section === 'taint') {
    parsed.taints.push(parseTaint(name, text));
  } else if (name && section === 'resources') {
    parsed.resources[name] = parseAmount(name, text) ?? expected('a quantity such as 4 or 100Gi');
  } else if (name && section === 'autoscaling-options') {
    const option = OPTIONS.get(name) ?? expected(`one of the options ${[...OPTIONS.keys()].join(', ')}`);
    Object.assign(parsed.options, { [option]: FIELDS[option].type.read(text) });
  } else if (section !== undefined) {
    expected('a key that ends in label|taint|resources|autoscaling-options/NAME');
  }
}

export function parseGroupTags(tags: Labels): GroupTags {
  const parsed: GroupTags = { labels: {}, taints: [], resources: {}, options: {}, problems: [] };
  for (const [key, text] of Object.entries(tags)) {
    try {
      readTag(parsed, key, text);
    } catch (error) {
      if (!(error instanceof ValueError)) throw error;
      parsed.problems.push(`The tag ${key}=${text} is passed over: ${error.message}.`);
    }
  }
  return parsed;
}
