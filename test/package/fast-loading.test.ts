import { build, type Plugin } from 'esbuild';
import { expect, it } from 'vitest';
import { fastLoading } from '../../scripts/build/fast-loading.js';
import { ROOT } from '../../scripts/build/root.js';

/** A program that gives one EC2 operation's schema, with every reference followed. */
const PROGRAM = `
  import { DescribeInstances$ } from './node_modules/@aws-sdk/client-ec2/dist-es/schemas/schemas_0.js';
  export default JSON.stringify(DescribeInstances$, (_, value) => (typeof value === 'function' ? value() : value));
`;

async function bundled(plugins: Plugin[]) {
  const stdin = { contents: PROGRAM, resolveDir: ROOT };
  const { outputFiles } = await build({ stdin, plugins, bundle: true, write: false, format: 'esm', logLevel: 'error' });
  const { contents } = outputFiles[0]!;
  const module = await import(`data:text/javascript;base64,${Buffer.from(contents).toString('base64')}`);
  return { bytes: contents.length, schema: module.default as string };
}

it("drops EC2's unused schemas, and leaves the used ones as they are", async () => {
  const [plain, trimmed] = await Promise.all([bundled([]), bundled([fastLoading])]);
  expect(plain.schema).toContain('LaunchTime');
  expect(trimmed.schema).toBe(plain.schema);
  expect(trimmed.bytes).toBeLessThan(plain.bytes / 2);
});
