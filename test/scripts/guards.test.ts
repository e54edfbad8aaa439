import { mkdtempSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { runInNewContext } from 'node:vm';
import ts from 'typescript';
import { expect, it } from 'vitest';
import { findMutants } from '../../scripts/guards/find.js';
import { instrument } from '../../scripts/guards/instrument.js';
import { Switches } from '../../scripts/guards/switches.js';

const SOURCE = `
function decide(isBusy: boolean, isForced: boolean, log: string[]) {
  if (isBusy && !isForced) return 'keep';
  log.push('terminated');
  return isForced && 'forced';
}`;

function load() {
  const path = join(mkdtempSync(join(tmpdir(), 'guards-')), 'decide.ts');
  writeFileSync(path, SOURCE);
  const mutants = findMutants([path]);
  const guardSwitches = new Switches();
  const code = ts.transpile(instrument(mutants[0]!.node.getSourceFile(), mutants));
  const decide = runInNewContext(`${code}; decide`, { guardSwitches });
  return { names: mutants.map(({ key }) => key.replace(/^.* decide: /, '')), guardSwitches, decide };
}

it('disables one guard at a time', () => {
  const { names, guardSwitches, decide } = load();
  const outcomes = names.map((name, id) => {
    guardSwitches.disable(id);
    const log: string[] = [];
    return [name, decide(true, false, log), decide(false, false, log), decide(true, true, log), log.length];
  });

  expect(outcomes).toEqual([
    ['`isBusy && !isForced` is false', false, false, 'forced', 3],
    ['`isBusy` is true', 'keep', 'keep', 'forced', 1],
    ['`!isForced` is true', 'keep', false, 'keep', 1],
    ["`log.push('terminated');` is left out", 'keep', false, 'forced', 0],
    ['`isForced` is true', 'keep', 'forced', 'forced', 2],
  ]);
});

it('records an operand only where it decides the whole condition', () => {
  const { names, guardSwitches, decide } = load();
  const decisiveIds = guardSwitches.record();
  expect(decide(false, true, [])).toBe('forced');
  expect([...decisiveIds].map((id) => names[id])).toEqual(["`log.push('terminated');` is left out"]);
});

it('ends a mutant that loops', () => {
  const { guardSwitches, decide } = load();
  guardSwitches.disable(0, 100);
  expect(() => {
    for (;;) decide(true, false, []);
  }).toThrow('loop for ever');
});
