import { MIB } from '../../lambda/model/resources.js';
import { messageOf } from '../errors.js';
import { MAX_YAML_MIB, tooLarge } from './limits.js';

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

/** Several documents in a row, as `jq` prints them or as two commands leave them on one pipe. */
function parseJsonSequence(text: string): unknown[] {
  const documents: unknown[] = [];
  const content = text.trimEnd();
  for (let start = 0; start < content.length;) {
    const end = endOfDocument(content, start);
    documents.push(parseSlice(content, start, end));
    start = end;
  }
  return documents;
}

/** Returns the offset at which the brackets balance, or the end of the text. JSON.parse validates the content. */
function endOfDocument(text: string, start: number): number {
  let depth = 0;
  let isInString = false;
  for (let at = start; at < text.length; at++) {
    const character = text[at];
    if (character === '"') isInString = !isInString;
    else if (isInString) at += character === '\\' ? 1 : 0;
    else if (character === '{' || character === '[') depth++;
    else if ((character === '}' || character === ']') && --depth <= 0) return at + 1;
  }
  return text.length;
}

function parseSlice(text: string, start: number, end: number): unknown {
  try {
    return JSON.parse(text.slice(start, end));
  } catch (error) {
    throw new Error(`is not valid JSON: ${locate(messageOf(error), text, start)}`, { cause: error });
  }
}

/** V8 gives an offset into the document, or else quotes the place. People need a line of the file. */
function locate(message: string, text: string, start: number): string {
  const [, cause, offset] = /^(.*?)(?: in JSON)? at position (\d+)/.exec(message) ?? [];
  const position = start + Number(offset);
  if (message.includes('end of JSON input') || position >= text.length) return 'it is cut short';
  if (cause === undefined) return message.replace(/ is not valid JSON$/, '').replace(/\s+/g, ' ');
  let line = 1;
  for (let at = text.indexOf('\n'); at !== -1 && at < position; at = text.indexOf('\n', at + 1)) line++;
  return `line ${String(line)}: ${cause}`;
}
