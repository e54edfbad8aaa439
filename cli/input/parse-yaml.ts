import { FAILSAFE_SCHEMA, loadAll, Type, YAMLException } from 'js-yaml';
import { checkAliases, tooDeep } from './nesting.js';

const DECIMAL = /^[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?$/;
/** kubectl writes YAML 1.1, in which these end a line too. An annotation may hold them. */
const OLD_LINE_BREAKS = /[\u2028\u2029]/g;

function scalar(tag: string, resolve: (text: string) => boolean, construct: (text: string) => unknown): Type {
  return new Type(`tag:yaml.org,2002:${tag}`, { kind: 'scalar', resolve, construct });
}

/** kubectl prints numbers in decimal. It leaves unquoted what Go cannot hold as a number, such as the hash `12e4567`. */
function isNumber(text: string): boolean {
  return DECIMAL.test(text) && Number.isFinite(Number(text));
}

/** Merge keys work, as in kubectl, and timestamps stay strings, as in JSON. */
const SCHEMA = FAILSAFE_SCHEMA.extend({
  implicit: [
    scalar(
      'null',
      (text) => /^(|~|null|Null|NULL)$/.test(text),
      () => null,
    ),
    scalar(
      'bool',
      (text) => /^(true|True|TRUE|false|False|FALSE)$/.test(text),
      (text) => /^t/i.test(text),
    ),
    scalar('int', isNumber, Number),
    scalar('float', isNumber, Number),
    scalar('merge', (text) => text === '<<', String),
  ],
});

export function parseYamlDocuments(text: string): unknown[] {
  try {
    const documents = loadAll(text.replace(OLD_LINE_BREAKS, '\n'), undefined, { schema: SCHEMA });
    checkAliases(documents, text.length);
    return documents;
  } catch (error) {
    if (!(error instanceof YAMLException)) throw error;
    if (error.reason.includes('maxDepth')) throw tooDeep();
    throw new Error(`is not valid YAML: line ${String(error.mark.line + 1)}: ${error.reason}`, { cause: error });
  }
}
