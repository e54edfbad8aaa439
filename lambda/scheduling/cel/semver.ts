import type { Budget } from './budget.js';
import { overload, type Overload } from './overload.js';
import { Failure, Semver, error, excerpt, unmodelled } from './values.js';

const VERSION = /^(\d+)\.(\d+)\.(\d+)(?:-([\dA-Za-z.-]+))?(?:\+([\dA-Za-z.-]+))?$/;
const MAX_LENGTH = 128;

function isValidIdentifier(text: string): boolean {
  return /^\d+$/.test(text) ? !/^0./.test(text) && BigInt(text) >> 64n === 0n : text !== '';
}

/** Drops a leading `v` and leading zeros, and fills in a missing minor or patch number. */
function normalized(text: string): string {
  const [major = '', minor = '0', ...rest] = text.replace(/^v/, '').split('.');
  return [major, minor, rest.length === 0 ? '0' : rest.join('.')]
    .map((part) => (part.length > 1 ? part.replace(/^0+/, '').replace(/^(?!\d)/, '0') : part))
    .join('.');
}

export function parseSemver(text: string, normalize = false): Semver | Failure {
  if (text.length > MAX_LENGTH) return unmodelled(`a version of over ${String(MAX_LENGTH)} characters`);
  const [, major = '', minor = '', patch = '', preRelease, build] =
    VERSION.exec(normalize ? normalized(text) : text) ?? [];
  const identifiers = preRelease?.split('.') ?? [];
  if (![major, minor, patch, ...identifiers].every(isValidIdentifier) || build?.split('.').includes('')) {
    return error(`invalid semantic version: ${excerpt(text)}`);
  }
  return new Semver(
    [BigInt(major), BigInt(minor), BigInt(patch)],
    identifiers.map((identifier) => (/^\d+$/.test(identifier) ? BigInt(identifier) : identifier)),
  );
}

function compareIdentifiers(a: readonly (bigint | string)[], b: readonly (bigint | string)[]): number {
  for (const [index, left] of a.entries()) {
    const right = b[index];
    if (right === undefined) return 1;
    if (typeof left !== typeof right) return typeof left === 'bigint' ? -1 : 1;
    if (left !== right) return left < right ? -1 : 1;
  }
  return a.length < b.length ? -1 : 0;
}

export function compareSemvers(a: Semver, b: Semver): number {
  return (
    compareIdentifiers(a.release, b.release) ||
    Number(a.preRelease.length === 0) - Number(b.preRelease.length === 0) ||
    compareIdentifiers(a.preRelease, b.preRelease)
  );
}

export function semverOverloads(budget: Budget): Overload[] {
  function parse(text: string, normalize = false): Semver | Failure {
    budget.spend(text.length);
    return parseSemver(text, normalize);
  }

  function isSemver(text: string, normalize = false): boolean | Failure {
    const parsed = parse(text, normalize);
    return parsed instanceof Failure ? parsed.kind === 'unmodelled' && parsed : true;
  }

  return [
    overload('semver', ['string'], parse),
    overload('semver', ['string', 'bool'], parse),
    overload('isSemver', ['string'], isSemver),
    overload('isSemver', ['string', 'bool'], isSemver),
    overload('.isGreaterThan', ['semver', 'semver'], (a, b) => compareSemvers(a, b) > 0),
    overload('.isLessThan', ['semver', 'semver'], (a, b) => compareSemvers(a, b) < 0),
    overload('.compareTo', ['semver', 'semver'], (a, b) => BigInt(compareSemvers(a, b))),
    overload('.major', ['semver'], ({ release }) => BigInt.asIntN(64, release[0])),
    overload('.minor', ['semver'], ({ release }) => BigInt.asIntN(64, release[1])),
    overload('.patch', ['semver'], ({ release }) => BigInt.asIntN(64, release[2])),
  ];
}
