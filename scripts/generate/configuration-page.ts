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

const COST_CAP = `### The cost cap

\`--max-hourly-cost\` counts every instance of the managed groups, and the desired capacity that has none yet. It leaves out warm
pools, other nodes, volumes, licences and discounts. Amounts are in [the partition's currency](deploying.md#prices).

| What | Counts at |
| --- | --- |
| A node of a group that is tagged \`ebbtide/hourly-price\` | The tag |
| An on-demand instance, or any in a group that mixes on-demand and spot by percentage | Its type's Linux list price |
| An instance in a spot group, above any on-demand base | Its type's spot price in the group's most expensive zone |
| A launch in a group of several types | The most expensive type, at the least weight, until the instance shows its own |

- It holds for every launch that Ebbtide asks for: pods, headroom, minimums and replacements. A group with cheaper nodes is used
  while it still fits. A refused pod's verdict has the reason \`MaxHourlyCost\`, and the cap that would admit one more node.
- A node counts until it is gone. So leave room for one more, or else swaps and rolls wait, even those that would save money, and
  an interrupted node is replaced only after it has gone.
- The bill can still pass the cap, when spot prices rise or when AWS or a person launches instances. Ebbtide then buys nothing,
  and removes only what it would have anyway.
- A group with no price does not grow, and while it has capacity no group does. The reason is \`CostUnknown\`. Prices are
  remembered in the table, so [a failed read](faults.md#failed-reads) stops growth only where none was known.`;

export function configurationPage(): string {
  const ignored = FOREIGN_FLAGS.filter(({ refusedUnless }) => refusedUnless === undefined);
  const refused = FOREIGN_FLAGS.filter((flags) => !ignored.includes(flags));
  return [
    INTRODUCTION,
    ...SECTIONS.flatMap(({ title, fields }) => [
      `## ${title}`,
      table(['Flag and prop', 'Default', 'Meaning'], fields.map(rowOf)),
      ...(fields.some(({ name }) => name === 'maxHourlyCost') ? [COST_CAP] : []),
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
