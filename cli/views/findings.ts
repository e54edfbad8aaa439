import { type Finding, NOTHING_TO_DO } from '../../lambda/model/finding.js';
import type { NodeVerdict } from '../../lambda/model/plan.js';
import { type Line, toned } from '../terminal/text.js';

export function asksForAction(remedy: string): boolean {
  return remedy !== '' && remedy !== NOTHING_TO_DO;
}

export function remedyLines(remedy: string, indent = ''): Line[] {
  return asksForAction(remedy) ? [[indent, toned('accent', 'fix: '), remedy]] : [];
}

export function findingLines(subject: string, finding: Finding): Line[] {
  const label = subject === '' ? [] : [subject, ' '];
  return [[...label, toned('warning', finding.reason), ': ', finding.message], ...remedyLines(finding.remedy, '  ')];
}

export type Objections = Pick<NodeVerdict, 'blockers' | 'holds'>;

/** Each finding with its subject, which for a blocker is its pod. */
export function objectionsOf({ blockers, holds }: Objections): [string, Finding][] {
  return [
    ...blockers.map((blocker): [string, Finding] => [blocker.pod, blocker]),
    ...holds.map((hold): [string, Finding] => ['', hold]),
  ];
}

export function standDownLines(standDown: Finding | undefined): Line[] {
  if (standDown === undefined) return [];
  return [[toned('bad', 'Ebbtide is not acting: '), standDown.message], ...remedyLines(standDown.remedy, '  ')];
}

export function fittingNodeLines(names: readonly string[] | undefined, limit: number): Line[] {
  if (names === undefined) return [];
  const more = names.length > limit ? ` and ${String(names.length - limit)} more` : '';
  return [[toned('faint', 'fits: '), names.slice(0, limit).join(', ') + more || 'no existing node']];
}

export function indented(lines: readonly Line[]): Line[] {
  return lines.map((line) => ['  ', ...line]);
}
