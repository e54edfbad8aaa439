import { dependsOnOthers, type Pod } from '../../model/pod.js';
import type { Board } from '../board.js';
import { placeOnEmptiest } from '../headroom.js';
import { largestFirst } from '../pod-size.js';
import { relocate } from '../relocation.js';
import type { NewNode } from '../scale-up/packing.js';
import type { Member } from '../survey/views.js';

const EMPTIEST_NODES_SCORED = 30;

/**
 * Whether the pods also fit when the scheduler has its way: each on the emptiest node, with the small ones first. A
 * swap that needs a perfect packing strands its largest pod, after every other has been evicted.
 */
export function survivesScheduler(board: Board, members: readonly Member[], newNodes: readonly NewNode[]): boolean {
  return board.tryOut(() => {
    for (const { node } of members) board.close(node.name);
    const templates = newNodes.flatMap(({ group, zone }) => group.template.zones.filter((each) => each.zone === zone));
    const emptiest = board.survey.nodes
      .filter(({ node }) => board.ready.has(node.name))
      .sort((a, b) => a.utilization - b.utilization)
      .slice(0, EMPTIEST_NODES_SCORED);
    const names = [...templates.map((template) => board.imagine(template)), ...emptiest.map(({ node }) => node.name)];
    const place = (pod: Pod): string | undefined => placeOnEmptiest(board, pod, names) ?? board.placeAnywhere(pod);
    const homes = new Map(members.flatMap(({ node }) => board.podsToRehome(node.name).map((pod) => [pod, node.name])));
    // Headroom never meets the scheduler, and a pod that depends on others is tried again once they have moved.
    const isSafe = (pod: Pod): boolean =>
      relocate(board, homes.get(pod) ?? '', [pod], place).length === 0 ||
      dependsOnOthers(pod) ||
      board.headroomPools.has(pod);
    return largestFirst([...homes.keys()])
      .reverse()
      .every(isSafe);
  });
}
