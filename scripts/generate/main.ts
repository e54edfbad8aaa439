import { readFile, writeFile } from 'node:fs/promises';
import { parseArgs } from 'node:util';
import { format, resolveConfig } from 'prettier';
import { configurationPage } from './configuration-page.js';
import { propsSource } from './props.js';

/** The files that are generated from the schema, by their path from the project's root. */
const GENERATED = { 'docs/configuration.md': configurationPage(), 'infra/settings-props.ts': propsSource() };

const { values } = parseArgs({ options: { check: { type: 'boolean' } } });

for (const [filepath, unformatted] of Object.entries(GENERATED)) {
  const text = await format(unformatted, { ...(await resolveConfig(filepath)), filepath });
  if (!values.check) await writeFile(filepath, text);
  else if ((await readFile(filepath, 'utf8')) !== text) {
    console.error(`${filepath} is stale: run npm run generate`);
    process.exitCode = 1;
  }
}
