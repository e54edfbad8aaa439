import { describe, expect, it } from 'vitest';
import { SNAPSHOT_VERSION } from '../../cli/input/snapshot-file.js';
import { released } from './fixtures.js';
import { storedShape } from './stored-shape.js';

/** Fields of 0.1.0 that nothing reads any more. A field that was renamed does not belong here: it needs converting. */
const NO_LONGER_READ: string[] = [];

const then: Record<string, string> = released('stored-shape.json');
const now = storedShape();

const kindsOf = (text = '') => text.split(' | ');
const takes = (kinds: string[], kind: string) =>
  kinds.includes(kind.startsWith('"') && kinds.includes('string') ? 'string' : kind);
const parentOf = (path: string) => path.replace(/(\.\w+|\[\])$/, '');
const isRead = (path: string) =>
  !NO_LONGER_READ.some((gone) => `${path}.`.startsWith(`${gone}.`) || path.startsWith(`${gone}[`));

// Undo the change, or else give the snapshot a new version, convert the older ones, and freeze the new shape here.
describe('the shape of stored data, while its version is that of 0.1.0', () => {
  it('is the one that snapshots claim', () => {
    expect(SNAPSHOT_VERSION).toBe('0.1.0');
  });

  it('keeps every field under its name', () => {
    expect(Object.keys(then).filter((path) => isRead(path) && !(path in now))).toEqual([]);
  });

  it('takes every value that a field could hold', () => {
    const narrowed = Object.keys(then).filter(
      (path) => path in now && kindsOf(then[path]).some((kind) => !takes(kindsOf(now[path]), kind)),
    );
    expect(narrowed.map((path) => `${path} was ${then[path]}, and is ${now[path]}`)).toEqual([]);
  });

  it('requires no new field, except for settings and sections of memory, which have defaults', () => {
    const added = Object.keys(now).filter((path) => !(path in then) && parentOf(path) in then);
    const required = added.filter((path) => !kindsOf(now[path]).includes('undefined'));
    expect(required.filter((path) => !['settings', 'memory'].includes(parentOf(path)))).toEqual([]);
  });
});
