import { FAILSAFE_SCHEMA, load } from 'js-yaml';
import { RE2JS } from 're2js';
import { PRIORITY_CONFIG_MAP } from '../../model/well-known.js';
import type { PlanInput } from './input.js';

export interface Priorities {
  /** A group that no pattern matches is absent, and loses to every group that is here. */
  readonly byGroup: ReadonlyMap<string, number>;
  readonly problem?: string;
}

function parsePatterns(text: string): [priority: number, pattern: RE2JS][] {
  const document = load(text, { schema: FAILSAFE_SCHEMA });
  if (typeof document !== 'object' || document === null || Array.isArray(document)) {
    throw new Error('expected a map from numbers to lists of patterns');
  }
  return Object.entries(document).flatMap(([key, patterns]: [string, unknown]) => {
    if (!/^[+-]?\d+$/.test(key)) throw new Error(`the priority ${key} is not a whole number`);
    if (!Array.isArray(patterns) || patterns.some((pattern) => typeof pattern !== 'string'))
      throw new Error(`priority ${key} holds no list of patterns`);
    return patterns.map((pattern): [number, RE2JS] => [Number(key), RE2JS.compile(String(pattern))]);
  });
}

export function readPriorities({ snapshot, settings }: PlanInput): Priorities {
  const byGroup = new Map<string, number>();
  if (!settings.expanders.includes('priority')) return { byGroup };
  const where = `${settings.namespace}/${PRIORITY_CONFIG_MAP}`;
  const text = snapshot.cluster.configMaps.find(({ namespace, name }) => `${namespace}/${name}` === where)?.data
    .priorities;
  if (text === undefined) return { byGroup, problem: `The ConfigMap ${where} is missing, or has no "priorities" key.` };
  try {
    const patterns = parsePatterns(text);
    for (const { name } of snapshot.groups) {
      const matched = patterns.filter(([, pattern]) => pattern.matcher(name).find());
      if (matched.length > 0) byGroup.set(name, Math.max(...matched.map(([priority]) => priority)));
    }
    return { byGroup };
  } catch (error) {
    const cause = error instanceof Error ? error.message.split('\n')[0] : String(error);
    return { byGroup, problem: `The ConfigMap ${where} is invalid: ${cause}` };
  }
}
