import { MIB } from '../../lambda/model/resources.js';
import { MAX_YAML_MIB, tooLarge } from './limits.js';
import { parseJsonSequence } from './parse-json.js';

/** An object with a quoted key, or an array of them. YAML's flow style leaves its keys bare. */
const JSON_OPENING = /^[\s[]*\{\s*["}]/;
const YAML_SEPARATOR = /^---/m;

export async function parseDocuments(text: string): Promise<unknown[]> {
  if (JSON_OPENING.test(text)) {
    try {
      return [JSON.parse(text) as unknown];
    } catch {
      if (!YAML_SEPARATOR.test(text)) return parseJsonSequence(text);
    }
  }
  if (text.length > MAX_YAML_MIB * MIB) throw tooLarge('YAML', MAX_YAML_MIB);
  const { parseYamlDocuments } = await import('./parse-yaml.js');
  return parseYamlDocuments(text);
}
