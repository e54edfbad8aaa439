import { writeFile } from 'node:fs/promises';
import { explaining } from '../errors.js';
import { rethrowInWords } from '../input/read-source.js';
import { type Content, Html, html } from './html.js';
import { STYLE } from './style.js';

/** The page has no script and fetches nothing, which its Content Security Policy enforces. */
const POLICY = "default-src 'none'; style-src 'unsafe-inline'";

export function page(title: string, subtitle: string, body: Content): Html {
  return html`<!doctype html>
    <html lang="en">
      <head>
        <meta charset="utf-8" />
        <meta http-equiv="Content-Security-Policy" content="${POLICY}" />
        <meta name="viewport" content="width=device-width, initial-scale=1" />
        <title>Ebbtide: ${title}</title>
        ${new Html(`<style>${STYLE}</style>`)}
      </head>
      <body>
        <header>
          <p><span class="brand">Ebbtide</span> ${subtitle}</p>
          <h1>${title}</h1>
        </header>
        ${body}
      </body>
    </html>`;
}

export async function writePage(path: string, { markup }: Html): Promise<void> {
  await explaining(`cannot write ${path}`, () => writeFile(path, markup).catch(rethrowInWords));
}
