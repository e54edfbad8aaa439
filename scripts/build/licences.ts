import { readFileSync, readdirSync } from 'node:fs';
import { join } from 'node:path';

/** The bundles hold copies of other packages, whose licences require that their text be included. */
export function licenceNotices(root: string, bundledPaths: readonly string[]): string {
  const folders = new Set(bundledPaths.flatMap((path) => /^[^(]*node_modules\/(?:@[^/]+\/)?[^/]+/.exec(path) ?? []));
  const packagesByText = new Map<string, Set<string>>();
  for (const folder of [...folders].sort()) {
    const text = licenceOf(join(root, folder));
    packagesByText.set(text, (packagesByText.get(text) ?? new Set()).add(folder.replace(/^.*node_modules\//, '')));
  }
  return [...packagesByText].map(([text, names]) => `${[...names].join(', ')}\n\n${text}\n`).join('\n-----\n\n');
}

function licenceOf(folder: string): string {
  const files = readdirSync(folder).filter((name) => /^(licen[cs]e|notice)(\.|-|$)/i.test(name));
  const { license } = JSON.parse(readFileSync(join(folder, 'package.json'), 'utf8')) as { license?: string };
  return [license, ...files.map((name) => readFileSync(join(folder, name), 'utf8').trim())].join('\n\n');
}
