import type { Requirement, Selector } from '../lambda/model/selector.js';

const WORD = String.raw`[^\s=!(),<>]`;
const EXISTENCE = new RegExp(String.raw`^(!?)\s*(${WORD}+)$`);
const COMPARISON = new RegExp(String.raw`^(${WORD}+)\s*(==?|!=|>|<)\s*(${WORD}*)$`);
const MEMBERSHIP = new RegExp(String.raw`^(${WORD}+)\s+(in|notin)\s*\(([^()]*)\)$`);
/** A comma that is not inside a list of values. */
const SEPARATOR = /,(?![^()]*\))/;

const OPERATORS: Readonly<Record<string, Requirement['operator']>> = {
  '=': 'In',
  '==': 'In',
  in: 'In',
  '!=': 'NotIn',
  notin: 'NotIn',
  '>': 'Gt',
  '<': 'Lt',
};

const NAME = /^[a-z\d](?:[\w.-]{0,61}[a-z\d])?$/i;
const DOMAIN = /^(?=.{1,253}$)[a-z\d](?:[a-z\d-]*[a-z\d])?(?:\.[a-z\d](?:[a-z\d-]*[a-z\d])?)*$/;
const NAME_RULE = 'up to 63 letters, digits, "-", "_" and ".", with a letter or digit at each end';

function readRequirement(term: string): Requirement {
  const [, negation, lone] = EXISTENCE.exec(term) ?? [];
  if (lone !== undefined) return { key: lone, operator: negation ? 'DoesNotExist' : 'Exists', values: [] };
  const [, key, sign = '', values = ''] = COMPARISON.exec(term) ?? MEMBERSHIP.exec(term) ?? [];
  const operator = OPERATORS[sign];
  if (key !== undefined && operator) return { key, operator, values: values.split(',').map((value) => value.trim()) };
  if (term === '') throw new SyntaxError('A comma needs a requirement on each side.');
  throw new SyntaxError(
    `${JSON.stringify(term)} is none of KEY, !KEY, KEY=VALUE, KEY!=VALUE, KEY in (A,B), KEY notin (A,B), KEY>N and KEY<N.`,
  );
}

function checkRequirement({ key, operator, values }: Requirement): void {
  const slash = key.indexOf('/');
  if (!NAME.test(key.slice(slash + 1)) || (slash !== -1 && !DOMAIN.test(key.slice(0, slash)))) {
    throw new SyntaxError(`${JSON.stringify(key)} is no label key, which is an optional DOMAIN/ and ${NAME_RULE}.`);
  }
  for (const value of values) {
    if ((operator === 'Gt' || operator === 'Lt') && !/^\d+$/.test(value)) {
      throw new SyntaxError(`${key} can only be compared with a whole number, not ${JSON.stringify(value)}.`);
    }
    if (value !== '' && !NAME.test(value)) {
      throw new SyntaxError(`${JSON.stringify(value)} is no label value, which is ${NAME_RULE}.`);
    }
  }
}

/** Reads kubectl's `--selector`, but not an empty one: an unset shell variable must not select every node. */
export function parseLabelSelector(text: string): Selector {
  if (text.trim() === '') throw new SyntaxError('It is empty. To select every node, use kubernetes.io/hostname.');
  const selector = text.split(SEPARATOR).map((term) => readRequirement(term.trim()));
  selector.forEach(checkRequirement);
  return selector;
}
