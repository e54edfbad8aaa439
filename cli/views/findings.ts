import type { Finding } from '../../lambda/model/plan.js';
import { type Line, toned } from '../terminal/text.js';

export function remedyLines(remedy: string, indent = ''): Line[] {
  return remedy === '' ? [] : [[indent, toned('accent', 'fix: '), remedy]];
}

export function findingLines(subject: string, finding: Finding): Line[] {
  const label = subject === '' ? [] : [subject, ' '];
  return [[...label, toned('warning', finding.reason), ': ', finding.message], ...remedyLines(finding.remedy, '  ')];
}

export function standDownLines(standDown: Finding | undefined): Line[] {
  if (standDown === undefined) return [];
  return [[toned('bad', 'Ebbtide is not acting: '), standDown.message], ...remedyLines(standDown.remedy, '  ')];
}
