import { minBy } from '../../model/collections.js';
import { counted } from '../../model/finding.js';
import type { DrainCause } from '../../model/record.js';
import type { Buyer } from '../scale-up/buyer.js';
import { dollarsPerHourOf, packCheapest } from '../scale-up/cheapest-mix.js';
import { pack } from '../scale-up/packing.js';
import { priorityOf } from '../scale-up/priorities.js';
import { groupOf } from '../survey/survey.js';
import type { Growable, Member } from '../survey/views.js';
import { playSwap, type Packer } from './trial.js';
import { costOf, isWorthSwapping } from './worth.js';

/** A swap worth making. It is played again, for keeps, if it is chosen. */
export interface Swap {
  readonly members: readonly Member[];
  readonly groups: readonly Growable[];
  readonly packer: Packer;
  readonly cause: DrainCause;
  readonly message: string;
  readonly savedDollarsPerHour: number;
}

export const packEvenly: Packer = (board, ledger, batches, groups) => pack(board, ledger, batches, groups);

/** A move to a group of higher priority, which is wanted whatever it costs. */
export function swapForPriority(buyer: Buyer, member: Member, available: readonly Growable[]): Swap | undefined {
  const { board, ledger, priorities } = buyer;
  const own = priorityOf(priorities, member.groupName);
  const higher = available.map(({ name }) => priorityOf(priorities, name)).filter((priority) => priority > own);
  for (const priority of [...new Set(higher)].sort((a, b) => b - a)) {
    const groups = available.filter(({ name }) => priorityOf(priorities, name) === priority);
    const first = board.tryOut(() => playSwap(board, ledger.fork(), [member], groups, packEvenly))?.[0];
    if (!first) continue;
    const message = `The group ${first.group.name} is preferred, and has capacity.`;
    return { members: [member], groups, packer: packEvenly, cause: 'preferred-group', message, savedDollarsPerHour: 0 };
  }
  return undefined;
}

/**
 * Each swap lowers the bill by a set share and never moves work to a lower priority, so swaps cannot go round in a
 * circle. Busy nodes are swapped only for no more nodes than they are, or for spot.
 */
export function swapForPrice(
  buyer: Buyer,
  members: readonly Member[],
  available: readonly Growable[],
): Swap | undefined {
  const { board, ledger, priorities } = buyer;
  const { settings } = board.survey;
  const oldDollars = costOf(members);
  const priority = Math.max(...members.map(({ groupName }) => priorityOf(priorities, groupName)));
  const groups = available.filter(
    ({ name, template }) =>
      isWorthSwapping(oldDollars, template.dollarsPerHour ?? Infinity, settings) &&
      priorityOf(priorities, name) >= priority,
  );
  if (groups.length === 0) return undefined;

  const nodes = board.tryOut(() => playSwap(board, ledger.fork(), members, groups, packCheapest));
  // With no new node this would be a plain removal, which has rules of its own.
  if (!nodes || nodes.length === 0) return undefined;
  const newDollars = dollarsPerHourOf(nodes);
  if (!isWorthSwapping(oldDollars, newDollars, settings)) return undefined;
  const movesToSpot =
    nodes.every(({ group }) => group.group.launch?.isSpot) &&
    members.every((member) => !groupOf(board.survey, member).group.launch?.isSpot);
  if (!movesToSpot && nodes.length > members.length && members.some(({ isUnderUsed }) => !isUnderUsed))
    return undefined;

  const names = [...new Set(nodes.map(({ group }) => group.name))].join(' and ');
  const message =
    `${counted(nodes.length, 'node')} of ${names} at $${newDollars.toFixed(3)} an hour can do the work of ` +
    `${counted(members.length, 'node')} at $${oldDollars.toFixed(3)}.`;
  const cause = movesToSpot ? 'preferred-group' : 'cheaper';
  return { members, groups, packer: packCheapest, cause, message, savedDollarsPerHour: oldDollars - newDollars };
}

export function bestOf(swaps: readonly (Swap | undefined)[]): Swap | undefined {
  return minBy(
    swaps.filter((swap) => swap !== undefined),
    (swap) => -swap.savedDollarsPerHour,
  );
}
