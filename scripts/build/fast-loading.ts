import { join } from 'node:path';
import type { Plugin, PluginBuild } from 'esbuild';
import { ROOT } from './root.js';

const SHIMS: Readonly<Record<string, string>> = {
  // An ES import of node:http runs each of its getters, and one of them loads Node's whole fetch client.
  http: "module.exports = process.getBuiltinModule('node:http');",
  // Only the Kubernetes package's generated client uses node-fetch, and Ebbtide has its own transport.
  'node-fetch':
    "function absent() { throw new Error('node-fetch is not bundled'); } export { absent as default, absent as Headers };",
};

function shimModules(build: PluginBuild): void {
  build.onResolve({ filter: /^((node:)?http|node-fetch)$/ }, ({ path }) => ({
    path: path.replace('node:', ''),
    namespace: 'shim',
  }));
  build.onLoad({ filter: /./, namespace: 'shim' }, ({ path }) => ({ contents: SHIMS[path] }));
}

/** The generated Kubernetes client only declares classes, but its package does not mark it free of side effects. */
function markGeneratedClientPure(build: PluginBuild): void {
  build.onResolve({ filter: /^\.\/(gen\/index|models\/all|types\/ObjectParamAPI)\.js$/ }, ({ path, resolveDir }) =>
    resolveDir.includes('client-node') ? { path: join(resolveDir, path), sideEffects: false } : undefined,
  );
}

const DEFERRED: Readonly<Record<string, string>> = {
  // No optional value exists before an environment does.
  '@marcbachmann/cel-js': `export let Optional;
    export function Environment(options) {
      const cel = require('@marcbachmann/cel-js');
      Optional = cel.Optional;
      return new cel.Environment(options);
    }`,
  re2js: "export const RE2JS = { compile: (pattern) => require('re2js').RE2JS.compile(pattern) };",
};

/** The CEL and RE2 packages build tables as they load. Reached by `require`, they load on first use instead. */
function deferCel(build: PluginBuild): void {
  build.onResolve({ filter: /^(@marcbachmann\/cel-js|re2js)$/, namespace: 'file' }, ({ path }) => ({
    path,
    namespace: 'deferred',
  }));
  build.onLoad({ filter: /./, namespace: 'deferred' }, ({ path }) => ({ contents: DEFERRED[path], resolveDir: ROOT }));
}

/**
 * Leaves out large modules that never run, since a cold start is mostly spent compiling. Without this the iteration
 * bundle takes a third longer to load, which leaves no margin under the target of 400 ms.
 */
export const fastLoading: Plugin = {
  name: 'fast-loading',
  setup(build) {
    shimModules(build);
    markGeneratedClientPure(build);
    deferCel(build);
  },
};
