import type { Pod } from '../../model/pod.js';
import type { Board } from '../board.js';
import { relocate } from '../relocation.js';
import { batchPods, withGroups, type Batch } from '../scale-up/batches.js';
import type { Ledger } from '../scale-up/ledger.js';
import type { NewNode, Packing } from '../scale-up/packing.js';
import type { Growable, Member } from '../survey/views.js';

export type Packer = (board: Board, ledger: Ledger, batches: readonly Batch[], groups: readonly Growable[]) => Packing;

/**
 * Plays a swap on the board and the ledger, and answers with the nodes to buy for it, if it can be done. Unless
 * it fills gaps in other nodes, every pod goes to a new one.
 */
export function playSwap(
  board: Board,
  ledger: Ledger,
  members: readonly Member[],
  groups: readonly Growable[],
  packer: Packer,
  { fillsGaps } = { fillsGaps: true },
): NewNode[] | undefined {
  for (const { node } of members) board.close(node.name);
  const homeless: Pod[] = members.flatMap(({ node }) =>
    relocate(board, node.name, board.podsToRehome(node.name), (pod) =>
      fillsGaps ? board.placeAnywhere(pod) : undefined,
    ),
  );
  const ownGroups = groups.filter(({ name }) => members.every(({ groupName }) => groupName === name));
  let rest: readonly Batch[] = batchPods(board, homeless).map((batch) =>
    withGroups(board, batch, board.headroomPools.has(batch.sample) ? ownGroups : groups),
  );
  const nodes: NewNode[] = [];
  while (rest.length > 0) {
    const packing = packer(board, ledger, rest, groups);
    if (packing.nodes.length === 0) return undefined;
    nodes.push(...packing.nodes);
    rest = packing.rest;
  }
  return nodes;
}
