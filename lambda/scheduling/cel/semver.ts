import { error, excerpt, isParsed, unmodelled, type Failure } from './failure.js';

const VERSION = /^(\d+)\.(\d+)\.(\d+)(?:-([\dA-Za-z.-]+))?(?:\+([\dA-Za-z.-]+))?$/;
const MAX_LENGTH = 128;

export class Semver {
  constructor(
    readonly release: readonly [major: bigint, minor: bigint, patch: bigint],
    readonly preRelease: readonly (bigint | string)[],
  ) {}
}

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

function isSemver(text: string, normalize = false): boolean | Failure {
  return isParsed(parseSemver(text, normalize));
}

export const SEMVER_FUNCTIONS = {
  'semver(string)': parseSemver,
  'semver(string, bool)': parseSemver,
  'isSemver(string)': isSemver,
  'isSemver(string, bool)': isSemver,
  'Semver.isGreaterThan(Semver)': (a: Semver, b: Semver) => compareSemvers(a, b) > 0,
  'Semver.isLessThan(Semver)': (a: Semver, b: Semver) => compareSemvers(a, b) < 0,
  'Semver.compareTo(Semver)': (a: Semver, b: Semver) => BigInt(compareSemvers(a, b)),
  'Semver.major()': ({ release }: Semver) => BigInt.asIntN(64, release[0]),
  'Semver.minor()': ({ release }: Semver) => BigInt.asIntN(64, release[1]),
  'Semver.patch()': ({ release }: Semver) => BigInt.asIntN(64, release[2]),
};
