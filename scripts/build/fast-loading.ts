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

/** The CEL package builds two environments as it loads. Reached by `require`, it loads on first use instead. */
function deferCel(build: PluginBuild): void {
  build.onResolve({ filter: /^@marcbachmann\/cel-js$/, namespace: 'file' }, ({ path }) => ({
    path,
    namespace: 'deferred',
  }));
  build.onLoad({ filter: /./, namespace: 'deferred' }, ({ path }) => ({
    contents: `export function Environment(options) { return new (require('${path}').Environment)(options); }`,
    resolveDir: ROOT,
  }));
}

/**
 * Leaves out large modules that never run, since a cold start is mostly spent compiling. Without this the iteration
 * bundle took a third longer to load, which leaves no margin under the target of 400 ms.
 */
export const fastLoading: Plugin = {
  name: 'fast-loading',
  setup(build) {
    shimModules(build);
    markGeneratedClientPure(build);
    deferCel(build);
  },
};
