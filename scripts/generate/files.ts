import { format, resolveConfig } from 'prettier';
import { configurationPage } from './configuration-page.js';
import { propsSource } from './props.js';

/** The text of each file that is generated from the schema, by its path from the project's root. */
export async function generatedFiles(): Promise<ReadonlyMap<string, string>> {
  const texts = { 'docs/configuration.md': configurationPage(), 'infra/settings-props.ts': propsSource() };
  const files = new Map<string, string>();
  for (const [filepath, text] of Object.entries(texts)) {
    files.set(filepath, await format(text, { ...(await resolveConfig(filepath)), filepath }));
  }
  return files;
}
