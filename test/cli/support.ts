import { mkdtempSync, readFileSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { Readable } from 'node:stream';
import { fileURLToPath } from 'node:url';
import { loadAll } from 'js-yaml';
import { expect } from 'vitest';
import { run } from '../../cli/program.js';

export const CLUSTER = fileURLToPath(new URL('../../examples/cluster.yaml', import.meta.url));
export const ACCOUNT = fileURLToPath(new URL('../../examples/account.json', import.meta.url));
export const NOW = '--now=2026-06-01T12:00:00Z';

export const exampleObjects = (): any[] =>
  loadAll(readFileSync(CLUSTER, 'utf8')).flatMap((document: any) => document?.items ?? document ?? []);
export const exampleAccount = (): any => JSON.parse(readFileSync(ACCOUNT, 'utf8'));

export const folder = mkdtempSync(join(tmpdir(), 'ebbtide-cli-'));

/** Anything but text and bytes is written as JSON. */
export function file(name: string, content: unknown): string {
  const path = join(folder, name);
  writeFileSync(path, typeof content === 'string' || content instanceof Uint8Array ? content : JSON.stringify(content));
  return path;
}

interface Surroundings {
  stdin?: string | Iterable<Uint8Array>;
  terminal?: { columns?: number };
  env?: Record<string, string>;
}

export async function ebbtide(args: string[], { stdin = '', terminal, env = {} }: Surroundings = {}) {
  const printed = { stdout: '', stderr: '' };
  const stream = (name: keyof typeof printed) => ({
    isTTY: terminal !== undefined,
    columns: terminal?.columns,
    write: (text: string) => (printed[name] += text),
  });
  const input = Readable.from(typeof stdin === 'string' ? [Buffer.from(stdin)] : stdin);
  const code = await run(args, { stdin: input, stdout: stream('stdout'), stderr: stream('stderr'), env });
  return { code, ...printed };
}

export async function json(args: string[], surroundings?: Surroundings) {
  const { code, stdout, stderr } = await ebbtide([...args, '--output=json'], surroundings);
  expect(code, stderr).toBe(0);
  return JSON.parse(stdout);
}
