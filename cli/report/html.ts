import { printable } from '../terminal/text.js';

/** Trusted markup. Every other value that reaches a page is escaped. */
export class Html {
  constructor(readonly markup: string) {}
}

export type Content = Html | string | number | undefined | readonly Content[];

export function html(markup: TemplateStringsArray, ...values: readonly Content[]): Html {
  // The indentation of a template would be repeated for each of thousands of nodes.
  const parts = markup.map((part, index) => part.replace(/\s*\n\s*/g, '\n') + render(values[index]));
  return new Html(parts.join(''));
}

function render(content: Content): string {
  if (content === undefined) return '';
  if (content instanceof Html) return content.markup;
  if (typeof content === 'object') return content.map(render).join('');
  return printable(String(content)).replace(/[&<>"']/g, (character) => `&#${character.charCodeAt(0)};`);
}
