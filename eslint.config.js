import js from '@eslint/js';
import { defineConfig } from 'eslint/config';
import { tsImport } from 'tsx/esm/api';
import typescript from 'typescript-eslint';

const { importDirection } = await tsImport('./scripts/lint/import-direction.ts', import.meta.url);
const { LAYERS } = await tsImport('./scripts/lint/layers.ts', import.meta.url);

const imports = {
  files: LAYERS['.'].flat().map((folder) => `${folder}/**/*.ts`),
  plugins: { ebbtide: { rules: { 'import-direction': importDirection(import.meta.dirname, LAYERS) } } },
  rules: { 'ebbtide/import-direction': 'error' },
};

const PURE = 'Planning is pure: no I/O, SDK, clock or chance. Take what you need as an argument.';

const pureFolders = {
  files: ['lambda/{model,config/schema,scheduling,policy,planning}/**/*.ts'],
  rules: {
    // An allow-list: packages that compute only, and no folder of ours that has effects.
    '@typescript-eslint/no-restricted-imports': [
      'error',
      {
        patterns: [
          { regex: '^(?!\\.|(js-yaml|croner|re2js|@marcbachmann/cel-js)$)', message: PURE },
          {
            regex:
              '^(\\.\\./)+(aws|cli|config(?!/schema/)|drain|handlers|infra|iteration|kubernetes|ports|reporting|sim|store)/',
            allowTypeImports: true,
            message: PURE,
          },
        ],
      },
    ],
    'no-restricted-globals': [
      'error',
      ...'console crypto fetch globalThis performance process require setImmediate setInterval setTimeout'
        .split(' ')
        .map((name) => ({ name, message: PURE })),
    ],
    'no-restricted-properties': [
      'error',
      { object: 'Date', property: 'now', message: PURE },
      { object: 'Math', property: 'random', message: PURE },
    ],
    'no-restricted-syntax': [
      'error',
      { selector: 'NewExpression[callee.name="Date"][arguments.length=0]', message: PURE },
      { selector: 'CallExpression[callee.name="Date"]', message: PURE },
      { selector: 'ImportExpression', message: PURE },
    ],
  },
};

// Tests need no annotations, so they handle untyped JSON freely. Lost promises and the like are still caught.
const tests = {
  files: ['test/**/*.ts'],
  rules: Object.fromEntries(
    [
      'explicit-function-return-type',
      'no-explicit-any',
      'no-non-null-assertion',
      'no-unsafe-argument',
      'no-unsafe-assignment',
      'no-unsafe-call',
      'no-unsafe-member-access',
      'no-unsafe-return',
      'require-await',
      'restrict-template-expressions',
    ].map((rule) => [`@typescript-eslint/${rule}`, 'off']),
  ),
};

export default defineConfig(
  { ignores: ['dist', 'cdk.out', '.tools'] },
  { linterOptions: { noInlineConfig: true } },
  js.configs.recommended,
  {
    files: ['**/*.ts'],
    extends: [typescript.configs.recommendedTypeChecked],
    languageOptions: {
      parserOptions: { project: ['tsconfig.json', 'test/tsconfig.json'], tsconfigRootDir: import.meta.dirname },
    },
    rules: {
      eqeqeq: ['error', 'always', { null: 'ignore' }],
      '@typescript-eslint/explicit-function-return-type': ['error', { allowExpressions: true }],
      '@typescript-eslint/no-non-null-assertion': 'error',
      '@typescript-eslint/no-unused-vars': ['error', { argsIgnorePattern: '^_', ignoreRestSiblings: true }],
      '@typescript-eslint/switch-exhaustiveness-check': ['error', { considerDefaultExhaustiveForUnions: true }],
    },
  },
  imports,
  pureFolders,
  tests,
);
