import { propNameOf } from '../../infra/settings/prop-kinds.js';
import { FOREIGN_FLAGS, namesOf, type ForeignFlags } from '../../lambda/config/foreign-flags.js';
import type { Field } from '../../lambda/config/schema/field.js';
import { SECTIONS, type NamedField } from '../../lambda/config/schema/schema.js';

const INTRODUCTION = `<!-- Generated from lambda/config by \`npm run generate\`. -->

# Configuration

Each setting is a flag, for \`ebbtide plan\` and the construct's \`clusterAutoscalerArgs\`, and a prop of the construct. A
prop wins over its flag. Props that shape the deployment are in [deploying](deploying.md#props).

Flags take Go's forms: \`--flag=value\`, \`--flag value\`, and a bare \`--switch\` or \`--switch=false\`. Durations look like
\`90s\` or \`1h30m\`, and are \`Duration\`s in props. A flag marked † can be repeated, and its prop is a list. All mistakes
are reported at once.

A **window** opens each time its five-field \`cron\` fires, and stays open for its \`duration\`. These two say the same:

\`\`\`sh
--headroom='group=web,pods=10,cpu=500m,memory=1Gi,cron=0 8 * * 1-5,duration=10h,time-zone=Europe/Berlin'
\`\`\`

\`\`\`ts
new Ebbtide(stack, 'Ebbtide', {
  clusterName: 'demo',
  headroom: [{
    group: 'web', pods: 10, requests: { cpu: '500m', memory: '1Gi' },
    window: { cron: '0 8 * * 1-5', duration: Duration.hours(10), timeZone: 'Europe/Berlin' },
  }],
});
\`\`\``;

export function configurationPage(): string {
  const ignored = FOREIGN_FLAGS.filter(({ refusedUnless }) => refusedUnless === undefined);
  const refused = FOREIGN_FLAGS.filter((flags) => !ignored.includes(flags));
  return [
    INTRODUCTION,
    ...SECTIONS.flatMap(({ title, fields }) => [
      `## ${title}`,
      table(['Flag and prop', 'Default', 'Meaning'], fields.map(rowOf)),
    ]),
    '## Flags that are refused',
    'Ignoring these would change what Cluster Autoscaler was asked to do.',
    table(
      ['Flags', 'Accepted only as', 'Why'],
      refused.map((flags) => [
        flagList(flags),
        flags.refusedUnless ? code(flags.refusedUnless) : 'empty',
        flags.reason,
      ]),
    ),
    '## Flags that are ignored, with a notice',
    ignored.map((flags) => `- ${flagList(flags)}: ${flags.reason}.`).join('\n'),
  ].join('\n\n');
}

function usageOf({ flag, type }: Field): string {
  return type.syntax === '' ? `--${flag}` : `--${flag}=${type.syntax}`;
}

function rowOf(field: NamedField): readonly string[] {
  const former = (field.formerFlags ?? []).map((flag) => ` Also ${code(`--${flag}`)}.`).join('');
  const contrast = field.autoscalerDefault ? ` Cluster Autoscaler acts as with ${code(field.autoscalerDefault)}.` : '';
  return [
    `${code(usageOf(field))}${field.type.isRepeatable ? ' †' : ''}<br>${code(propNameOf(field.name))}`,
    field.default ? code(field.default) : 'none',
    field.description + former + contrast,
  ];
}

function flagList(flags: ForeignFlags): string {
  return namesOf(flags)
    .map((name) => code(`--${name}`))
    .join(', ');
}

function code(text: string): string {
  return `\`${text}\``;
}

function table(heads: readonly string[], rows: readonly (readonly string[])[]): string {
  const all = [heads, heads.map(() => '---'), ...rows];
  return all.map((cells) => `| ${cells.map((cell) => cell.replaceAll('|', '\\|')).join(' | ')} |`).join('\n');
}
