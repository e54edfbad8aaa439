// A local rule, because eslint-plugin-import-x ignores cycles of type-only imports and those between folders.
import { posix, relative, sep } from 'node:path';
import type { Rule } from 'eslint';
import { type Edge, edgesOf, ImportGraph } from './import-graph.js';
import type { Layers } from './layers.js';

/** An editor keeps ESLint running while other files change. */
const GRAPH_LIFETIME_MS = 30_000;

function layerProblem({ folder, from, to }: Edge, rows: Layers[string]): string | undefined {
  const rowOf = (entry: string): number => rows.findIndex((row) => row.includes(entry));
  const unlisted = [from, to].find((entry) => rowOf(entry) < 0);
  if (unlisted !== undefined) return `${posix.join(folder, unlisted)} has no layer in scripts/lint/layers.ts.`;
  if (rowOf(to) < rowOf(from)) return undefined;
  return `${posix.join(folder, from)} may not import ${posix.join(folder, to)}. See scripts/lint/layers.ts.`;
}

function cycleProblem(edge: Edge, graph: ImportGraph): string | undefined {
  const cycle = graph.cycleThrough(edge);
  return cycle && `Import cycle in ${edge.folder}: ${cycle.join(' → ')}.`;
}

/** Reports imports against the order of the layers, and import cycles in the folders that have no layers. */
export function importDirection(root: string, layers: Layers): Rule.RuleModule {
  let cached: { graph: ImportGraph; readAtMs: number } | undefined;
  const currentGraph = (): ImportGraph => {
    if (cached === undefined || Date.now() > cached.readAtMs + GRAPH_LIFETIME_MS) {
      cached = { graph: new ImportGraph(root, layers['.']?.flat() ?? []), readAtMs: Date.now() };
    }
    return cached.graph;
  };
  return {
    meta: { type: 'problem', schema: [] },
    create: (context) => ({
      Program(): void {
        const file = relative(root, context.filename).replaceAll(sep, '/');
        for (const edge of edgesOf(file, context.sourceCode.text)) {
          // A cycle between layers always has an import against their order, and only that import is at fault.
          const rows = layers[edge.folder];
          const message = rows ? layerProblem(edge, rows) : cycleProblem(edge, currentGraph());
          if (message) context.report({ message, loc: context.sourceCode.getLocFromIndex(edge.offset) });
        }
      },
    }),
  };
}
