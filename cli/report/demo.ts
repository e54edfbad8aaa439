import type { DemoResult } from '../../sim/demo/result.js';
import { promisesLine, summaryFigures } from '../views/demo.js';
import { clockTime } from '../views/format.js';
import { demandChart } from './chart.js';
import type { Html } from './html.js';
import { nodePicture, nodeVerdicts } from './nodes.js';
import { page } from './page.js';
import { badge, card, figures, row, tableCard } from './parts.js';

export function demoPage(result: DemoResult): Html {
  const { plan, summary, timeline } = result;
  const violations = summary.violations.map((violation) => row([violation]));
  const entries = timeline.map((entry) => row([clockTime(entry.atMs), badge(entry.kind, entry.kind), entry.message]));
  return page('A simulated day', `demo. ${promisesLine(summary)}`, [
    figures(summaryFigures(summary)),
    tableCard('Broken promises', ['Violation'], violations),
    card('Demand against capacity', demandChart(result)),
    nodePicture(`Nodes by group at ${clockTime(Date.parse(plan.plannedAt))}`, plan),
    nodeVerdicts(plan),
    tableCard('Timeline', ['Time', 'Kind', 'What happened'], entries),
  ]);
}
