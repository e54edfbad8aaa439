import type { GroupVerdict, NodeVerdict, Plan } from '../../lambda/model/plan.js';
import { dollarsPerHour, groupedBy, percent, plural, totalDollars } from '../views/format.js';
import { byAttention } from '../views/states.js';
import { type Content, type Html, html } from './html.js';
import { badge, card, finding, remedy, row, tableCard } from './parts.js';

/** Above this, tiles shrink to bars with no text. */
const MAX_LABELLED_TILES = 60;

/** Each node is a tank, filled to its utilization and coloured by its state. It links to its verdict. */
export function nodePicture(title: string, plan: Plan): Html {
  const nodes = byAttention(plan.nodes);
  const isDense = nodes.length > MAX_LABELLED_TILES;
  const legend = [...groupedBy(nodes, (node) => node.state)].map(([state, all]) =>
    badge(state, `${all.length} ${state}`),
  );
  const byGroup = groupedBy(nodes, (node) => node.group ?? '');
  const unmanaged = byGroup.get('');
  const blocks = [
    ...plan.groups.map((group) => groupBlock(group.name, sizes(group), byGroup.get(group.name) ?? [], isDense)),
    unmanaged && groupBlock('In no managed group', plural(unmanaged.length, 'node'), unmanaged, isDense),
  ];
  return card(
    title,
    html`<p class="legend">${legend}</p>
      <div class="groups ${isDense ? 'dense' : ''}">${blocks}</div>`,
  );
}

function sizes(group: GroupVerdict): string {
  const backoff = group.backoff === undefined ? '' : `, backed off until ${group.backoff.until}`;
  return `desired ${group.desiredCapacity} of ${group.minSize}–${group.maxSize}${backoff}`;
}

function groupBlock(name: string, summary: string, nodes: readonly NodeVerdict[], isDense: boolean): Html {
  return html`<div>
    <h3>${name}<small>${summary}</small><small>${dollarsPerHour(totalDollars(nodes))}</small></h3>
    <div class="tiles">${nodes.map((node) => tile(node, isDense))}</div>
  </div>`;
}

function tile(node: NodeVerdict, isDense: boolean): Html {
  const used = percent(node.utilization);
  const note =
    node.blockers.length > 0 && node.state === 'under-utilized-undrainable'
      ? plural(node.blockers.length, 'blocker')
      : '';
  const label = html`<span>${node.name}</span><span>${note}</span
    ><span><b>${used}</b>${dollarsPerHour(node.dollarsPerHour)}</span>`;
  return html`<a
    class="tile ${node.state}"
    style="--used: ${used}"
    href="#node-${node.name}"
    title="${node.name}: ${node.state}, ${used} used. ${node.message}"
    >${isDense ? undefined : label}</a
  >`;
}

export function nodeVerdicts(plan: Plan): Content {
  const rows = byAttention(plan.nodes).map((node) => {
    const why = [
      node.message,
      node.blockers.map((blocker) => finding(blocker.pod, blocker)),
      node.holds.filter((hold) => hold.message !== node.message).map((hold) => finding('', hold)),
      node.blockers.some((blocker) => blocker.remedy === node.remedy) ? undefined : remedy(node.remedy),
    ];
    const figures = [percent(node.utilization), dollarsPerHour(node.dollarsPerHour)];
    return row([html`<code>${node.name}</code>`, badge(node.state, node.state), ...figures, why], `node-${node.name}`);
  });
  return tableCard('Why each node is here', ['Node', 'State', 'Used', 'Cost', 'Why'], rows);
}
