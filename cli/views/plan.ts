import type { Finding, NodeVerdict, Plan } from '../../lambda/model/plan.js';
import { dollarsPerHour, percent, tally, totalDollars } from '../format.js';
import { type Column, numeric, type Row, table } from '../terminal/table.js';
import { type Line, section, toned } from '../terminal/text.js';
import { findingLines, fittingNodeLines, remedyLines, standDownLines } from './findings.js';
import { groupTable } from './groups.js';
import { actionsOf, type AlikePods, alikePods, headline } from './plan-summary.js';
import { byAttention, inOrderOf, NODE_TONES, POD_TONES, SEVERITY_TONES } from './states.js';

/** Limits that keep a large cluster's plan within a few screens. */
const BRIEF = { rows: 12, findings: 3, fittingNodes: 8 };
const UNLIMITED = { rows: Infinity, findings: Infinity, fittingNodes: Infinity };
type Limits = typeof BRIEF;

export function planView(plan: Plan, showsAll: boolean): Line[] {
  const limits = showsAll ? UNLIMITED : BRIEF;
  const pods = alikePods(plan.pods, showsAll ? ({ pod }): string => pod : undefined);
  const nodeTotals = [tally(plan.nodes.map((node) => node.state)), dollarsPerHour(totalDollars(plan.nodes))];
  return [
    [toned('heading', headline(plan)), '  ', toned('faint', `planned for ${plan.plannedAt}; nothing was changed`)],
    ...standDownLines(plan.standDown),
    ...section('Actions', actionTable(plan, limits)),
    ...section('Groups', [
      ...groupTable(plan.groups.slice(0, limits.rows * 2)),
      ...omitted(plan.groups, limits.rows * 2),
    ]),
    ...section(
      'Nodes',
      limitedTable(
        ['NODE', 'GROUP', 'STATE', numeric('USED'), numeric('COST'), 'WHY'],
        byAttention(plan.nodes),
        limits,
        nodeRow,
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

function limitedTable<T>(
  headings: readonly (string | Column)[],
  items: readonly T[],
  limits: Limits,
  rowOf: (item: T, limits: Limits) => Row,
): Line[] {
  const rows = items.slice(0, limits.rows).map((item) => rowOf(item, limits));
  return [...table(headings, rows), ...omitted(items, limits.rows)];
}

function omitted(items: readonly unknown[], limit: number): Line[] {
  if (items.length <= limit) return [];
  return [['  ', toned('faint', `… and ${items.length - limit} more; --all lists them`)]];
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

function nodeRow(node: NodeVerdict, limits: Limits): Row {
  const state = toned(NODE_TONES[node.state], node.state);
  const blockers = node.blockers.map((blocker): [string, Finding] => [blocker.pod, blocker]);
  return {
    cells: [
      node.name,
      node.group ?? '',
      state,
      percent(node.utilization),
      dollarsPerHour(node.dollarsPerHour),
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

function limitedFindings(findings: readonly [string, Finding][], limits: Limits): Line[] {
  const shown = findings.slice(0, limits.findings).flatMap(([subject, finding]) => findingLines(subject, finding));
  return [...shown, ...omitted(findings, limits.findings)];
}

function noticeTable(plan: Plan, limits: Limits): Line[] {
  const notices = inOrderOf(SEVERITY_TONES, plan.notices, (notice) => notice.severity);
  return limitedTable(['', '', ''], notices, limits, (notice) => ({
    cells: [toned(SEVERITY_TONES[notice.severity], notice.severity), notice.group ?? '', notice.message],
    details: remedyLines(notice.remedy),
  }));
}
