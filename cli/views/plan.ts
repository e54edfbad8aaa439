import type { Currency } from '../../lambda/model/partition.js';
import type { Finding, NodeVerdict, Plan } from '../../lambda/model/plan.js';
import { hourlyPrice, percent, tally, totalDollars } from '../format.js';
import { numeric, type Row } from '../terminal/table.js';
import { type Line, section, toned } from '../terminal/text.js';
import { fittingNodeLines, remedyLines, standDownLines } from './findings.js';
import { groupTable } from './groups.js';
import { limitedFindings, limitedTable, type Limits, limitsOf, omitted } from './limits.js';
import { actionsOf, type AlikePods, alikePods, headline } from './plan-summary.js';
import { rollSection } from './roll.js';
import { byAttention, inOrderOf, NODE_TONES, POD_TONES, SEVERITY_TONES } from './states.js';

export function planView(plan: Plan, showsAll: boolean): Line[] {
  const { currency } = plan;
  const limits = limitsOf(showsAll);
  const pods = alikePods(plan.pods, showsAll ? ({ pod }): string => pod : undefined);
  const nodeTotals = [tally(plan.nodes.map((node) => node.state)), hourlyPrice(totalDollars(plan.nodes), currency)];
  return [
    [toned('heading', headline(plan)), '  ', toned('faint', `planned for ${plan.plannedAt}; nothing was changed`)],
    ...standDownLines(plan.standDown),
    ...section('Actions', actionTable(plan, limits)),
    ...rollSection(plan.roll, limits),
    ...section('Groups', [
      ...groupTable(plan.groups.slice(0, limits.rows * 2), currency),
      ...omitted(plan.groups, limits.rows * 2),
    ]),
    ...section(
      'Nodes',
      limitedTable(
        ['NODE', 'GROUP', 'STATE', numeric('USED'), numeric('COST'), 'WHY'],
        byAttention(plan.nodes),
        limits,
        (node) => nodeRow(node, currency, limits),
      ),
      nodeTotals.filter((total) => total !== '').join('; '),
    ),
    ...section(
      'Pending pods',
      limitedTable(['POD', 'OUTCOME', 'WHY'], pods, limits, podRow),
      tally(plan.pods.map((pod) => pod.outcome)),
    ),
    ...section('Notices', noticeTable(plan, limits)),
  ];
}

function actionTable(plan: Plan, limits: Limits): Line[] {
  // Twice the rows, so that scale-ups and a full round of drains both show.
  return limitedTable(
    ['ACTION', 'TARGET', numeric('COST'), 'WHY'],
    actionsOf(plan),
    { ...limits, rows: limits.rows * 2 },
    (action) => ({
      cells: [toned(action.tone, action.verb), action.target, action.cost, action.message],
    }),
  );
}

function nodeRow(node: NodeVerdict, currency: Currency, limits: Limits): Row {
  const state = toned(NODE_TONES[node.state], node.state);
  const blockers = node.blockers.map((blocker): [string, Finding] => [blocker.pod, blocker]);
  return {
    cells: [
      node.name,
      node.group ?? '',
      state,
      percent(node.utilization),
      hourlyPrice(node.dollarsPerHour, currency),
      node.message,
    ],
    details: limitedFindings(blockers, limits),
  };
}

function podRow({ pod, label }: AlikePods, limits: Limits): Row {
  const refusals = (pod.groups ?? []).map((refusal): [string, Finding] => [refusal.group, refusal]);
  return {
    cells: [label, toned(POD_TONES[pod.outcome], pod.outcome), pod.message],
    details: [...limitedFindings(refusals, limits), ...fittingNodeLines(pod.fitsNodes, limits.fittingNodes)],
  };
}

export function noticeTable(plan: Pick<Plan, 'notices'>, limits: Limits): Line[] {
  const notices = inOrderOf(SEVERITY_TONES, plan.notices, (notice) => notice.severity);
  return limitedTable(['', '', ''], notices, limits, (notice) => ({
    cells: [toned(SEVERITY_TONES[notice.severity], notice.severity), notice.node ?? notice.group ?? '', notice.message],
    details: remedyLines(notice.remedy),
  }));
}
