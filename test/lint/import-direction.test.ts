import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { Linter } from 'eslint';
import { parser } from 'typescript-eslint';
import { expect, it, onTestFinished } from 'vitest';
import { importDirection } from '../../scripts/lint/import-direction.js';
import { LAYERS } from '../../scripts/lint/layers.js';

/** Lints the files as a project of their own, against the real layers. */
function problemsOf(files: Record<string, string>): string[] {
  const root = mkdtempSync(join(tmpdir(), 'ebbtide-lint-'));
  onTestFinished(() => rmSync(root, { recursive: true }));
  for (const folder of LAYERS['.']!.flat()) mkdirSync(join(root, folder));
  for (const [file, text] of Object.entries(files)) {
    mkdirSync(dirname(join(root, file)), { recursive: true });
    writeFileSync(join(root, file), text);
  }
  const config: Linter.Config = {
    files: ['**/*.ts'],
    languageOptions: { parser },
    plugins: { local: { rules: { imports: importDirection(root, LAYERS) } } },
    rules: { 'local/imports': 'error' },
  };
  const linter = new Linter({ cwd: root });
  return Object.entries(files).flatMap(([file, text]) =>
    linter.verify(text, config, join(root, file)).map(({ line, message }) => `${file}:${line} ${message}`),
  );
}

it('accepts imports that run one way, also into a subfolder and out of it', () => {
  const files = {
    'cli/main.ts': "import './views/plan.js'; import '../lambda/iteration/run.js'; import 'commander';",
    'cli/views/plan.ts': "import '../format.js';",
    'cli/format.ts': "// import './main.js';",
    'lambda/iteration/run.ts': "import '../planning/planner.js'; import '../drain/step.js';",
  };
  expect(problemsOf(files)).toEqual([]);
});

it.each([
  "import { a } from './a.js';",
  "import type { A } from './a.js';",
  "export type * from './a.js';",
  "await import('./a.js');",
  "type A = import('./a.js').A;",
])('reports a cycle between files that is closed by %s', (text) => {
  expect(
    problemsOf({ 'cli/a.ts': "import './b.js';", 'cli/b.ts': "import './c.js';", 'cli/c.ts': `\n${text}` }),
  ).toEqual([
    'cli/a.ts:1 Import cycle in cli: a.ts → b.ts → c.ts → a.ts.',
    'cli/b.ts:1 Import cycle in cli: b.ts → c.ts → a.ts → b.ts.',
    'cli/c.ts:2 Import cycle in cli: c.ts → a.ts → b.ts → c.ts.',
  ]);
});

it('reports a cycle between folders whose files form none', () => {
  expect(problemsOf({ 'sim/a/one.ts': "import '../b/two.js';", 'sim/b/three.ts': "import '../a/four.js';" })).toEqual([
    'sim/a/one.ts:1 Import cycle in sim: a → b → a.',
    'sim/b/three.ts:1 Import cycle in sim: b → a → b.',
  ]);
});

it.each([
  ['lambda/model/a.ts', '../../cli/b.js', 'lambda may not import cli'],
  ['lambda/drain/a.ts', '../planning/state/b.js', 'lambda/drain may not import lambda/planning'],
  ['lambda/iteration/a.ts', '../aws/b.js', 'lambda/iteration may not import lambda/aws'],
  ['lambda/planning/state/a.ts', '../disruption/b.js', 'state may not import lambda/planning/disruption'],
  ['lambda/new/a.ts', '../model/b.js', 'lambda/new has no layer'],
])('reports that %s imports %s', (file, target, message) => {
  expect(problemsOf({ [file]: `import type { B } from '${target}';` })).toEqual([expect.stringContaining(message)]);
});
