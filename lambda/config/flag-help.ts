import type { Field } from './schema/field.js';
import { SECTIONS } from './schema/schema.js';

export function usageOf({ flag, type }: Field): string {
  return type.syntax === '' ? `--${flag}` : `--${flag}=${type.syntax}`;
}

/** Every setting's flag, by section, for `--help`. */
export function flagHelp(): string {
  return SECTIONS.map(({ title, fields }) => [`${title}:`, ...fields.map(helpOf)].join('\n')).join('\n\n');
}

function helpOf(field: Field): string {
  const note = field.type.isRepeatable ? ' (repeatable)' : field.default ? ` (default ${field.default})` : '';
  const lines = field.description.match(/\S.{0,72}(?=\s|$)/g) ?? [];
  return [`  ${usageOf(field)}${note}`, ...lines.map((line) => `      ${line}`)].join('\n');
}
