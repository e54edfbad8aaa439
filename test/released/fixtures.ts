import { readFileSync } from 'node:fs';

/** A file that release 0.1.0 wrote. README.md says how each was made. */
export function released(file: string): any {
  return JSON.parse(readFileSync(new URL(`0.1.0/${file}`, import.meta.url), 'utf8'));
}
