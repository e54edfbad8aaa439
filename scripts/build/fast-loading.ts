import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import type { Plugin, PluginBuild } from 'esbuild';

const SHIMS: Readonly<Record<string, string>> = {
  // Importing it reads each of its getters, and one of them loads Node's whole fetch client.
  http: "module.exports = process.getBuiltinModule('node:http');",
  // Only the Kubernetes package's generated client fetches, and Ebbtide has its own transport.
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

/** esbuild keeps any value with a computed key, and so all of EC2's schemas. The keys are constants. */
function inlineSchemaKeys(build: PluginBuild): void {
  build.onLoad({ filter: /@aws-sdk.client-.*schemas_0\.js$/ }, async ({ path }) => {
    const source = await readFile(path, 'utf8');
    const constants = [...source.matchAll(/^const (_\w+) = ("[^"]*");$/gm)];
    const literals = new Map(constants.map(([, name, literal]) => [name, literal]));
    return { contents: source.replace(/\[(_\w+)\](?=:)/g, (key, name: string) => literals.get(name) ?? key) };
  });
}

/** The generated Kubernetes client only declares classes, but its package does not say so. */
function markGeneratedClientPure(build: PluginBuild): void {
  build.onResolve({ filter: /^\.\/(gen\/index|models\/all|types\/ObjectParamAPI)\.js$/ }, ({ path, resolveDir }) =>
    resolveDir.includes('client-node') ? { path: join(resolveDir, path), sideEffects: false } : undefined,
  );
}

/** A cold start is mostly spent compiling, so this leaves out large pieces that never run. */
export const fastLoading: Plugin = {
  name: 'fast-loading',
  setup(build) {
    shimModules(build);
    inlineSchemaKeys(build);
    markGeneratedClientPure(build);
  },
};
