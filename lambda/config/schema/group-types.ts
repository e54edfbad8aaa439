import type { Settings } from '../settings.js';
import { ValueError, listOf } from './field.js';
import { parseRange } from './value-types.js';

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

export const tagSets = listOf('discovery', 'asg:tag=KEY[=VALUE],...', parseTagSet);
export const namedGroups = listOf('groups', 'MIN:MAX:NAME', parseNamedGroup);
