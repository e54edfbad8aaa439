import { readFile, writeFile } from 'node:fs/promises';
import { parseArgs } from 'node:util';
import { generatedFiles } from './files.js';

const { values } = parseArgs({ options: { check: { type: 'boolean' } } });

for (const [path, text] of await generatedFiles()) {
  if (!values.check) await writeFile(path, text);
  else if ((await readFile(path, 'utf8')) !== text) {
    console.error(`${path} is stale: run npm run generate`);
    process.exitCode = 1;
  }
}
