import { readFile } from 'node:fs/promises';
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

/** EC2's schemas are plain data, but their computed keys keep esbuild from dropping the 800 KB that go unused. */
function markSchemasPure(build: PluginBuild): void {
  build.onLoad({ filter: /client-ec2.dist-es.schemas.schemas_0\.js$/ }, async ({ path }) => {
    const source = await readFile(path, 'utf8');
    return { contents: source.replace(/^((?:export )?var \S+ = )(\[.*?\]);$/gms, '$1/* @__PURE__ */ (() => $2)();') };
  });
}

/** A cold start is mostly spent compiling, so this leaves out large pieces that never run. */
export const fastLoading: Plugin = {
  name: 'fast-loading',
  setup(build) {
    shimModules(build);
    markSchemasPure(build);
  },
};
