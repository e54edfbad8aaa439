import { counted } from '../../lambda/model/finding.js';
import { inWords, monthlyPrice } from '../format.js';
import type { Advice } from '../savings/change.js';
import { type Effect, worthOf } from '../savings/comparison.js';
import type { Saving, Savings } from '../savings/estimate.js';
import { numeric } from '../terminal/table.js';
import { type Line, section, toned } from '../terminal/text.js';
import { remedyLines } from './findings.js';
import { limitedTable, limitsOf } from './limits.js';
import { noticeTable } from './plan.js';

export function amountOf(effect: Effect, { currency }: Savings): string {
  const amount = monthlyPrice(effect.dollarsPerMonth, currency) || counted(worthOf(effect), 'node');
  return effect.isCutShort ? `${amount} so far` : amount;
}

export function nodeChangesOf({ nodesRemoved, nodesAdded }: Effect): string {
  const added = inWords(nodesAdded);
  return `removes ${inWords(nodesRemoved)}${added === '' ? '' : `; adds ${added}`}`;
}

export function fullRemedyOf({ remedy, requires }: Saving): string {
  return requires === undefined ? remedy : `${remedy} It needs ${requires}, and the figure is on top of theirs.`;
}

export function savingsHeadline(report: Savings): string {
  const [best] = report.savings;
  if (best) return `The best of ${counted(report.savings.length, 'change')} saves ${amountOf(best, report)}`;
  return report.isCutShort ? 'No saving was found in the time' : 'Nothing to save';
}

/** What the figures are counted from, and how far they got. */
export function savingsPreamble({ current, settled, currency, savings, untried, isCutShort }: Savings): string[] {
  const [now, later] = [current, settled].map(({ nodes, dollarsPerMonth }) =>
    [counted(nodes, 'node'), monthlyPrice(dollarsPerMonth, currency)].filter(Boolean).join(' for '),
  );
  const left = untried.length > 0 ? `, with no answer for ${counted(untried.length, 'change')}` : '';
  return [
    now === later
      ? `The managed groups run ${now}, and stay so under this load.`
      : `The managed groups run ${now}. With no change, Ebbtide takes that to ${later}.`,
    savings.length > 0 &&
      'Each figure is a further saving, for that change alone and at this load. They do not add up.',
    isCutShort && `The time limit cut the planning short${left}. \`ebbtide savings --time-limit\` allows more.`,
  ].filter((line) => line !== false);
}

export function savingsView(report: Savings, showsAll: boolean): Line[] {
  const limits = limitsOf(showsAll);
  const types = report.savings.filter(({ kind }) => kind === 'instance-type');
  // Instance types are alternatives to each other, and would crowd out the rest.
  const lesser = types.slice(limits.findings);
  const savings = [...report.savings.filter((saving) => !lesser.includes(saving)), ...lesser];
  const rows = Math.min(limits.rows, savings.length - lesser.length);
  const list = (changes: readonly Advice[]): Line[] =>
    limitedTable(['', ''], changes, limits, ({ kind, subject }) => ({ cells: [kind, subject] }));
  return [
    [
      toned('heading', savingsHeadline(report)),
      '  ',
      toned('faint', `planned for ${report.plannedAt}; nothing was changed`),
    ],
    ...savingsPreamble(report).map((line) => [line]),
    ...section(
      'Savings',
      limitedTable([numeric('SAVES'), 'KIND', 'CHANGE'], savings, { ...limits, rows }, (saving) => ({
        cells: [toned('good', amountOf(saving, report)), saving.kind, saving.subject],
        details: [
          [toned('faint', 'nodes: '), nodeChangesOf(saving)],
          ...remedyLines(fullRemedyOf(saving)),
          [toned('warning', 'risk: '), saving.risk],
        ],
      })),
    ),
    ...section('No saving alone', list(report.noSaving.filter(({ kind }) => showsAll || kind !== 'instance-type'))),
    ...section('Not answered in the time', list(report.untried)),
    ...section('Notices', noticeTable(report, limits)),
  ];
}
