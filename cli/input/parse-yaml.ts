import { CORE_SCHEMA, loadAll, Type, YAMLException } from 'js-yaml';

/** Merge keys work, as in kubectl, and timestamps stay strings, as in JSON. */
const SCHEMA = CORE_SCHEMA.extend({
  implicit: [new Type('tag:yaml.org,2002:merge', { kind: 'scalar', resolve: (text): boolean => text === '<<' })],
});

export function parseYamlDocuments(text: string): unknown[] {
  try {
    return loadAll(text, undefined, { schema: SCHEMA });
  } catch (error) {
    if (!(error instanceof YAMLException)) throw error;
    throw new Error(`is not valid YAML: line ${String(error.mark.line + 1)}: ${error.reason}`, { cause: error });
  }
}
