import { readdirSync, readFileSync } from 'node:fs';
import { join, posix, sep } from 'node:path';
import ts from 'typescript';

/**
 * An import, seen from the deepest folder that holds both files. `from` and `to` are entries of that folder, each a
 * file or a subfolder. Every cycle between files or folders is a cycle of such edges within one folder.
 */
export interface Edge {
  readonly folder: string;
  readonly from: string;
  readonly to: string;
  /** The offset of the import's specifier in the source text. */
  readonly offset: number;
}

/** Includes type-only imports, re-exports and `import()`. `file` is a POSIX path from the project's root. */
export function edgesOf(file: string, text: string): Edge[] {
  const source = file.split('/');
  return ts.preProcessFile(text).importedFiles.flatMap(({ fileName, pos }) => {
    if (!/^\..*\.js$/.test(fileName)) return [];
    const target = posix.join(posix.dirname(file), fileName).replace(/\.js$/, '.ts').split('/');
    const depth = source.findIndex((name, index) => name !== target[index]);
    const [from, to] = [source[depth], target[depth]];
    return from && to ? [{ folder: posix.join(...source.slice(0, depth)), from, to, offset: pos }] : [];
  });
}

/** The edges of all TypeScript files in some folders. */
export class ImportGraph {
  private readonly targets = new Map<string, Set<string>>();

  constructor(root: string, folders: readonly string[]) {
    for (const folder of folders) {
      for (const name of readdirSync(join(root, folder), { recursive: true, encoding: 'utf8' })) {
        if (!name.endsWith('.ts')) continue;
        const file = posix.join(folder, ...name.split(sep));
        for (const edge of edgesOf(file, readFileSync(join(root, file), 'utf8'))) this.add(edge);
      }
    }
  }

  /** Returns the entries of the shortest cycle through the edge, which starts and ends with its `from`. */
  cycleThrough({ folder, from, to }: Edge): string[] | undefined {
    // A breadth-first search: the loop also visits the entries that it adds.
    const paths = new Map([[to, [from, to]]]);
    for (const [entry, path] of paths) {
      for (const next of this.targets.get(`${folder}/${entry}`) ?? []) {
        if (!paths.has(next)) paths.set(next, [...path, next]);
      }
    }
    return paths.get(from);
  }

  private add({ folder, from, to }: Edge): void {
    const key = `${folder}/${from}`;
    this.targets.set(key, (this.targets.get(key) ?? new Set<string>()).add(to));
  }
}
