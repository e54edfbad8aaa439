export type Tone = 'heading' | 'faint' | 'good' | 'warning' | 'bad' | 'accent';

export type Span = string | { readonly text: string; readonly tone: Tone };

/** Views make lines of spans and never an escape sequence, so the terminal can neutralize all of their text. */
export type Line = readonly Span[];

export function toned(tone: Tone | undefined, text: string): Span {
  return tone === undefined ? text : { text, tone };
}

export function textOf(span: Span): string {
  return typeof span === 'string' ? span : span.text;
}

/** Controls, line separators, and the marks that reverse the direction of text. */
const UNPRINTABLE = /[\p{Cc}\p{Bidi_Control}\u2028\u2029]/gu;

export function escapeCharacter(character: string): string {
  return `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`;
}

export function printable(text: string): string {
  return text.replace(UNPRINTABLE, escapeCharacter);
}

export function widthOf(span: Span): number {
  return printable(textOf(span)).length;
}

/** A titled block after an empty line, or nothing when it has no lines. */
export function section(title: string, lines: readonly Line[], subtitle = ''): Line[] {
  if (lines.length === 0) return [];
  return [[], [toned('heading', title), ...(subtitle === '' ? [] : ['  ', toned('faint', subtitle)])], ...lines];
}
