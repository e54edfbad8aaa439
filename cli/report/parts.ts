import type { Finding } from '../../lambda/model/plan.js';
import { asksForAction } from '../views/findings.js';
import { type Content, type Html, html } from './html.js';

export function card(title: string, content: Content): Html {
  return html`<section class="card">
    <h2>${title}</h2>
    ${content}
  </section>`;
}

/** Nothing when there are no rows. */
export function table(headings: readonly string[], rows: readonly Html[]): Content {
  if (rows.length === 0) return undefined;
  const header = headings.map((heading) => html`<th>${heading}</th>`);
  return html`<table>
    <tr>
      ${header}
    </tr>
    ${rows}
  </table>`;
}

export function tableCard(title: string, headings: readonly string[], rows: readonly Html[]): Content {
  return rows.length === 0 ? undefined : card(title, table(headings, rows));
}

export function row(cells: readonly Content[], id?: string): Html {
  return html`<tr ${id === undefined ? undefined : html`id="${id}"`}>
    ${cells.map((cell) => html`<td>${cell}</td>`)}
  </tr>`;
}

/** `colour` is a class of the style sheet: a node state, a timeline kind or a tone. */
export function badge(colour: string | undefined, text: string): Html {
  return html`<span class="badge ${colour}">${text}</span>`;
}

/** Shows what is between backticks as code. */
export function withCode(text: string): Content {
  return text.split('`').map((piece, index) => (index % 2 === 0 ? piece : html`<code>${piece}</code>`));
}

export function remedy(text: string): Content {
  return asksForAction(text) ? html`<div class="remedy">Fix: ${withCode(text)}</div>` : undefined;
}

export function finding(subject: string, { reason, message, remedy: fix }: Finding): Html {
  return html`<div class="finding"><code>${subject}</code> <b>${reason}</b> ${message}${remedy(fix)}</div>`;
}

/** Figures that are not known are left out. */
export function figures(entries: readonly (readonly [value: string | number, label: string])[]): Html {
  const known = entries.filter(([value]) => value !== '');
  return html`<div class="figures">${known.map(([value, label]) => html`<div><b>${value}</b>${label}</div>`)}</div>`;
}
