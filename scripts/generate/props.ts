import { PROP_KINDS, propNameOf } from '../../infra/settings/prop-kinds.js';
import { ALL_FIELDS, type NamedField } from '../../lambda/config/schema/schema.js';

export function propsSource(): string {
  return [
    '// Generated from lambda/config/schema by `npm run generate`.',
    "import type { Duration } from 'aws-cdk-lib';",
    "import type { Bounds, GpuLimit, HeadroomRule, MinimumRule, NamedGroup, TagSet, Window } from './prop-values.js';",
    '',
    'export interface SettingsProps {',
    ...ALL_FIELDS.map(declarationOf),
    '}',
  ].join('\n');
}

function declarationOf(field: NamedField): string {
  const choices = (field.type.choices ?? []).map((choice) => `'${choice}'`).join(' | ');
  const lines = `${field.description} Flag: \`--${field.flag}\`.`.match(/\S.{0,112}(?=\s|$)/g) ?? [];
  return [
    '/**',
    ...lines.map((line) => ` * ${line}`),
    ` * @default ${field.default || '- none'}`,
    ' */',
    `readonly ${propNameOf(field.name)}?: ${PROP_KINDS[field.type.kind].typeName.replace('CHOICES', choices)};`,
  ].join('\n');
}
