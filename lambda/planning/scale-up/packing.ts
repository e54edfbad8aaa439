import { dependsOnOthers, type Pod } from '../../model/pod.js';
import type { Board } from '../board.js';
import type { Growable } from '../survey/views.js';
import { placeBatches, type Batch } from './batches.js';
import type { Ledger } from './ledger.js';

export interface NewNode {
  readonly name: string;
  readonly group: Growable;
  readonly zone: string;
  readonly pods: Pod[];
}

export interface Packing {
  readonly nodes: readonly NewNode[];
  readonly rest: readonly Batch[];
}

/** Puts a new node of the group on the board, in the likeliest zone where the pod would fit it. */
export function openNodeFor(board: Board, ledger: Ledger, group: Growable, pod: Pod): NewNode | undefined {
  for (const template of ledger.likeliestZones(group)) {
    const node = board.attempt(() => {
      const name = board.imagine(template);
      return board.simulation.fits(pod, name) ? { name, group, zone: template.zone, pods: [] } : undefined;
    });
    if (node) return node;
  }
  return undefined;
}

/** First fit, largest first, on new nodes. Of several groups the smallest gets the next node, which balances them. */
export function pack(
  board: Board,
  ledger: Ledger,
  batches: readonly Batch[],
  groups: readonly Growable[],
  maxNodes = Infinity,
): Packing {
  const pool = board.simulation.createPool();
  const nodes = new Map<string, NewNode>();

  const open = (pod: Pod, batch: Batch): NewNode | undefined => {
    if (nodes.size >= maxNodes) return undefined;
    // The nodes opened so far may have made room that is already paid for usable.
    if (nodes.size > 0 && dependsOnOthers(pod) && board.hasRoomFor(pod)) return undefined;
    const bySize =
      groups.length > 1 ? groups.toSorted((a, b) => ledger.desiredCapacity(a) - ledger.desiredCapacity(b)) : groups;
    for (const group of bySize) {
      const node =
        batch.groups.has(group) && !ledger.limitOn(group) ? openNodeFor(board, ledger, group, pod) : undefined;
      if (!node) continue;
      ledger.add(group, node.zone);
      nodes.set(node.name, node);
      pool.add(node.name);
      return node;
    }
    return undefined;
  };

  const rest = placeBatches(batches, (pod, batch) => {
    if (!groups.some((group) => batch.groups.has(group))) return false;
    const node = nodes.get(board.simulation.findNode(pod, pool) ?? '') ?? open(pod, batch);
    if (!node) return false;
    board.simulation.place(pod, node.name);
    node.pods.push(pod);
    return true;
  });
  return { nodes: [...nodes.values()], rest };
}
