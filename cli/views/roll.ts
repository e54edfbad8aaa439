import { WAIT } from '../../lambda/model/finding.js';
import type { OutdatedNode, Roll } from '../../lambda/model/plan.js';
import { type Line, section, type Tone, toned } from '../terminal/text.js';
import { asksForAction, objectionsOf } from './findings.js';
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

export function rollStateOf({ isLeaving, blockers, holds }: OutdatedNode): RollState {
  if (isLeaving) return 'leaving';
  if (blockers.length > 0) return 'blocked';
  if (holds.some(({ remedy }) => asksForAction(remedy) && remedy !== WAIT)) return 'held';
  return holds.length > 0 ? 'waiting' : 'drainable';
}

export function rollProgress({ current, nodes }: Roll): string {
  return `${current} of ${nodes} current`;
}

export function outdatedByAttention({ outdated }: Roll): OutdatedNode[] {
  return inOrderOf(ROLL_TONES, outdated, rollStateOf);
}

/** Nothing when every node is current. */
export function rollSection(roll: Roll, limits: Limits): Line[] {
  const rows = limitedTable(['OUTDATED NODE', 'GROUP', 'STATE'], outdatedByAttention(roll), limits, (node) => {
    const state = rollStateOf(node);
    return {
      cells: [node.node, node.group, toned(ROLL_TONES[state], state)],
      details: limitedFindings(objectionsOf(node), limits),
    };
  });
  return section('Roll', rows, rollProgress(roll));
}
