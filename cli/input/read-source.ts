import { createReadStream } from 'node:fs';
import { readFile, stat } from 'node:fs/promises';
import { getSystemErrorMap } from 'node:util';
import { MIB } from '../../lambda/model/resources.js';
import type { Streams } from '../terminal/terminal.js';
import { MAX_FILE_MIB, tooLarge } from './limits.js';

const STANDARD_INPUT = '-';

export function sourceName(path: string): string {
  return path === STANDARD_INPUT ? 'standard input' : path;
}

/** Rejects a missing or oversized file, or a directory, without reading it. */
export async function checkSource(path: string): Promise<void> {
  if (path === STANDARD_INPUT) return;
  const entry = await stat(path).catch(rethrowInWords);
  if (entry.isDirectory()) throw new Error('is a directory. Name the files in it.');
  if (entry.size > MAX_FILE_MIB * MIB) throw tooLarge('a file', MAX_FILE_MIB);
}

export async function readSource(path: string, streams: Pick<Streams, 'stdin'>): Promise<string> {
  const bytes = await (path === STANDARD_INPUT ? readStream(streams.stdin) : readPath(path)).catch(rethrowInWords);
  try {
    return new TextDecoder(encodingOf(bytes), { fatal: true }).decode(bytes);
  } catch (error) {
    throw new Error('is not UTF-8 text. Unpack it if it is compressed, or save it as UTF-8.', { cause: error });
  }
}

/** Windows PowerShell's `>` writes UTF-16, with a byte order mark. */
function encodingOf([first, second]: Uint8Array): string {
  if (first === 0xff && second === 0xfe) return 'utf-16le';
  return first === 0xfe && second === 0xff ? 'utf-16be' : 'utf-8';
}

async function readPath(path: string): Promise<Uint8Array> {
  // A pipe, as from `<(kubectl get ...)`, has no size to check beforehand.
  return (await stat(path)).isFile() ? readFile(path) : readStream(createReadStream(path));
}

async function readStream(stream: AsyncIterable<Uint8Array>): Promise<Uint8Array> {
  const chunks: Uint8Array[] = [];
  let sizeBytes = 0;
  for await (const chunk of stream) {
    sizeBytes += chunk.length;
    if (sizeBytes > MAX_FILE_MIB * MIB) throw tooLarge('a file', MAX_FILE_MIB);
    chunks.push(chunk);
  }
  return Buffer.concat(chunks);
}

/** "no such file or directory", without the code, the system call and the path again. */
export function rethrowInWords(error: NodeJS.ErrnoException): never {
  const description = getSystemErrorMap().get(error.errno ?? 0)?.[1];
  throw description === undefined ? error : new Error(description, { cause: error });
}
