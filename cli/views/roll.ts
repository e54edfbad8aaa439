import type { Finding } from '../../lambda/model/finding.js';
import type { OutdatedNode, Roll } from '../../lambda/model/plan.js';
import type { Row } from '../terminal/table.js';
import { type Line, section, type Tone, toned } from '../terminal/text.js';
import { asksForAction, findingLines, indented, objectionsOf } from './findings.js';
import { limitedFindings, limitedTable, type Limits } from './limits.js';
import { inOrderOf } from './states.js';

export type RollState = 'blocked' | 'held' | 'leaving' | 'waiting' | 'drainable';

/** What needs attention comes first. */
export const ROLL_TONES: Record<RollState, Tone | undefined> = {
  blocked: 'bad',
  held: 'warning',
  leaving: 'accent',
  waiting: undefined,
  drainable: undefined,
};

/** The planner gives this hold to every outdated node alike, so it is shown once. */
function isReplacementOff({ reason }: Finding): boolean {
  return reason === 'ReplacementOff';
}

export function replacementOffIn({ outdated }: Roll): Finding | undefined {
  return outdated.flatMap(({ holds }) => holds).find(isReplacementOff);
}

/** What keeps this node in particular. */
export function ownObjectionsOf(node: OutdatedNode): [string, Finding][] {
  return objectionsOf(node).filter(([, finding]) => !isReplacementOff(finding));
}

export function rollStateOf(node: OutdatedNode): RollState {
  if (node.isLeaving) return 'leaving';
  const objections = ownObjectionsOf(node);
  const lasting = objections.filter(([, { remedy }]) => asksForAction(remedy) && !remedy.startsWith('Wait'));
  if (lasting.length > 0) return lasting.some(([pod]) => pod !== '') ? 'blocked' : 'held';
  return objections.length > 0 ? 'waiting' : 'drainable';
}

export function rollProgress({ current, nodes }: Roll): string {
  return `${current} of ${nodes} current`;
}

export function outdatedByAttention({ outdated }: Roll): OutdatedNode[] {
  return inOrderOf(ROLL_TONES, outdated, rollStateOf);
}

function outdatedRow(node: OutdatedNode, limits: Limits): Row {
  const state = rollStateOf(node);
  const cells = [node.node, node.group, toned(ROLL_TONES[state], state)];
  const objections = ownObjectionsOf(node);
  if (state === 'blocked' || state === 'held') return { cells, details: limitedFindings(objections, limits) };
  const [pod, finding] = objections[0] ?? [];
  return { cells: [...cells, [pod, finding?.message].filter(Boolean).join(': ')] };
}

/** Nothing when every node is current. */
export function rollSection(roll: Roll, limits: Limits): Line[] {
  const rows = limitedTable(['OUTDATED NODE', 'GROUP', 'STATE', 'WHY'], outdatedByAttention(roll), limits, outdatedRow);
  const off = replacementOffIn(roll);
  return section('Roll', [...rows, ...indented(off ? findingLines('', off) : [])], rollProgress(roll));
}
