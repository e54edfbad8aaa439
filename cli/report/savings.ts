import type { Savings } from '../savings/estimate.js';
import { amountOf, fullRemedyOf, nodeChangesOf, savingsHeadline, savingsPreamble } from '../views/savings.js';
import { type Html, html } from './html.js';
import { card, finding, remedy, row, table, withCode } from './parts.js';

export function savingsCard(report: Savings): Html {
  const rows = report.savings.map((saving) =>
    row([
      html`<b>${amountOf(saving, report)}</b>`,
      saving.kind,
      html`<code>${saving.subject}</code> ${nodeChangesOf(saving)}${remedy(fullRemedyOf(saving))}
        <div class="remedy">Risk: ${saving.risk}</div>`,
    ]),
  );
  return card('Savings', [
    html`<p>${withCode([`${savingsHeadline(report)}.`, ...savingsPreamble(report)].join(' '))}</p>`,
    table(['Saves', 'Kind', 'Change'], rows),
    report.notices.map((notice) => finding('', notice)),
  ]);
}
