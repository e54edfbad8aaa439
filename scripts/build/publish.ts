import { mkdirSync, readdirSync, renameSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { MINUTE_MS } from '../../lambda/model/time.js';

/** A command that started before this build may still load the last build's chunks. */
const OLD_CHUNK_LIFETIME_MS = 10 * MINUTE_MS;

/** Each file appears whole, and a program after its chunks, so builds can overlap each other and running commands. */
export function publish(outdir: string, files: readonly { readonly path: string; readonly text: string }[]): void {
  const draft = join(outdir, `.${process.pid}.draft`);
  const isProgram = (text: string): boolean => text.startsWith('#!');
  for (const { path, text } of files.toSorted((a, b) => Number(isProgram(a.text)) - Number(isProgram(b.text)))) {
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(draft, text, { mode: isProgram(text) ? 0o755 : 0o644 });
    renameSync(draft, path);
  }
  removeOldChunks(join(outdir, 'cli'));
}

function removeOldChunks(folder: string): void {
  for (const path of readdirSync(folder).map((name) => join(folder, name))) {
    const writtenAtMs = statSync(path, { throwIfNoEntry: false })?.mtimeMs ?? Infinity;
    if (Date.now() - writtenAtMs > OLD_CHUNK_LIFETIME_MS) rmSync(path, { force: true });
  }
}
