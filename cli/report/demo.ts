import type { DemoResult, TimelineEntry } from '../../sim/demo/result.js';
import { clockTime } from '../format.js';
import { promisesLine, summaryFigures } from '../views/demo.js';
import { demandChart } from './chart.js';
import { type Content, type Html, html } from './html.js';
import { nodePicture, nodeVerdicts } from './nodes.js';
import { page } from './page.js';
import { badge, card, figures, row, tableCard } from './parts.js';

export function demoPage(result: DemoResult): Html {
  const { plan, summary, timeline } = result;
  const violations = summary.violations.map((violation) => row([violation]));
  const entries = timeline.map((entry) => row([clockTime(entry.atMs), ...cellsOf(entry)]));
  return page('A simulated day', `demo. ${promisesLine(summary)}`, [
    figures(summaryFigures(summary)),
    tableCard('Broken promises', ['Violation'], violations),
    card('Demand against capacity', demandChart(result)),
    nodePicture(`Nodes by group at ${clockTime(Date.parse(plan.plannedAt))}`, plan),
    nodeVerdicts(plan),
    tableCard('Timeline', ['Time', 'Kind', 'What happened'], entries),
  ]);
}

function cellsOf({ kind, message }: TimelineEntry): Content[] {
  return kind === 'story' ? ['', html`<b>${message}</b>`] : [badge(kind, kind), message];
}
