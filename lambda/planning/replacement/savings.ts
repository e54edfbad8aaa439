import { minBy } from '../../model/collections.js';
import { counted } from '../../model/finding.js';
import type { DrainCause } from '../../model/record.js';
import type { Buyer } from '../scale-up/buyer.js';
import { dollarsPerHourOf } from '../scale-up/cheapest-mix.js';
import type { Ledger } from '../scale-up/ledger.js';
import { pack, type NewNode } from '../scale-up/packing.js';
import { priorityOf } from '../scale-up/priorities.js';
import { groupOf, type Survey } from '../survey/survey.js';
import type { Growable, Member } from '../survey/views.js';
import { isCalm, mayLookAhead } from './familiarity.js';
import { survivesScheduler } from './rehearsal.js';
import { packForPrice } from '../scale-up/staple.js';
import { playSwap, type Packer } from './trial.js';
import { costOf, isWorthSwapping } from './worth.js';

const BUSY_SAVING_FACTOR = 2;

/** A swap worth making. It is played again, for keeps, if it is chosen. */
export interface Swap {
  readonly members: readonly Member[];
  readonly play: (ledger: Ledger) => NewNode[] | undefined;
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
    const play: Swap['play'] = (onLedger) => playSwap(board, onLedger, [member], groups, packEvenly);
    const first = board.tryOut(() => play(ledger.fork()))?.[0];
    if (!first) continue;
    const message = `The group ${first.group.name} is preferred, and has capacity.`;
    return { members: [member], play, cause: 'preferred-group', message, savedDollarsPerHour: 0 };
  }
  return undefined;
}

/** Busy nodes move to spot at any time. Otherwise their evictions must buy more, and their room must not be missed. */
function mayDisturbBusy(survey: Survey, members: readonly Member[], nodes: readonly NewNode[]): boolean {
  const minSavingPercentage = BUSY_SAVING_FACTOR * survey.settings.minSavingPercentage;
  return (
    isCalm(survey) &&
    nodes.length <= members.length &&
    (nodes.length > 0 || mayLookAhead(survey)) &&
    isWorthSwapping(costOf(members), dollarsPerHourOf(nodes), { minSavingPercentage })
  );
}

function describe(members: readonly Member[], nodes: readonly NewNode[]): string {
  const names = [...new Set(nodes.map(({ group }) => group.name))].join(' and ');
  const successors =
    nodes.length === 0
      ? 'The other nodes'
      : `${counted(nodes.length, 'node')} of ${names} at $${dollarsPerHourOf(nodes).toFixed(3)} an hour`;
  return `${successors} can do the work of ${counted(members.length, 'node')} at $${costOf(members).toFixed(3)}.`;
}

function priceSwapOf(
  survey: Survey,
  members: readonly Member[],
  nodes: readonly NewNode[],
): Omit<Swap, 'play'> | undefined {
  const [oldDollars, newDollars] = [costOf(members), dollarsPerHourOf(nodes)];
  if (!isWorthSwapping(oldDollars, newDollars, survey.settings)) return undefined;
  const movesToSpot =
    nodes.length > 0 &&
    nodes.every(({ group }) => group.group.launch?.isSpot) &&
    members.every((member) => !groupOf(survey, member).group.launch?.isSpot);
  // For under-used nodes, a swap with no new node is a plain removal, which has rules of its own.
  const isAllowed = members.every(({ isUnderUsed }) => isUnderUsed)
    ? nodes.length > 0
    : mayDisturbBusy(survey, members, nodes);
  if (!movesToSpot && !isAllowed) return undefined;
  const cause = movesToSpot ? 'preferred-group' : 'cheaper';
  return { members, cause, message: describe(members, nodes), savedDollarsPerHour: oldDollars - newDollars };
}

/** Each swap lowers the bill by a set share and never moves work to a lower priority, so swaps cannot go round in a circle. */
export function swapForPrice(
  { board, ledger, priorities }: Buyer,
  members: readonly Member[],
  available: readonly Growable[],
): Swap | undefined {
  const { survey } = board;
  const priority = Math.max(...members.map(({ groupName }) => priorityOf(priorities, groupName)));
  const groups = available.filter(
    ({ name, template }) =>
      isWorthSwapping(costOf(members), template.dollarsPerHour ?? Infinity, survey.settings) &&
      priorityOf(priorities, name) >= priority,
  );
  if (groups.length === 0 && !mayLookAhead(survey)) return undefined;

  for (const fillsGaps of [true, false]) {
    const play: Swap['play'] = (onLedger) => playSwap(board, onLedger, members, groups, packForPrice, { fillsGaps });
    const nodes = board.tryOut(() => play(ledger.fork()));
    const swap = nodes && priceSwapOf(survey, members, nodes);
    // With no new node the moved pods would take the headroom, and the node would be bought back.
    if (!swap || (nodes.length === 0 && board.headroomPools.size > 0)) return undefined;
    if (survivesScheduler(board, members, nodes)) return { ...swap, play };
  }
  return undefined;
}

/** Of equal savings the first, which moves the fewest nodes. */
export function bestOf(swaps: readonly (Swap | undefined)[]): Swap | undefined {
  return minBy(
    swaps.filter((swap) => swap !== undefined),
    (swap) => -Math.round(1e9 * swap.savedDollarsPerHour),
  );
}
