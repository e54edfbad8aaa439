import type { Headroom } from '../../config/settings.js';
import { imaginedPod, isWorkload, NO_NEEDS, type Pod } from '../../model/pod.js';
import type { Board } from '../board.js';
import { departingUnits } from '../failed-capacity.js';
import { isGrowable, type Growable } from '../survey/views.js';
import { isWindowOpen } from '../windows.js';
import { availableGroups } from './availability.js';
import type { Buyer } from './buyer.js';
import { pack } from './packing.js';

/** Nodes of the group that can take pods now or soon, the ready and fullest first. */
function usableNodes(board: Board, group: Growable): { ready: string[]; future: string[] } {
  const ready = group.members
    .filter(({ node }) => board.ready.has(node.name) && !node.isCordoned)
    .sort((a, b) => b.utilization - a.utilization)
    .map(({ node }) => node.name);
  const future = [...board.groupOfFuture]
    .filter(([name, groupName]) => groupName === group.name && (board.upcoming.has(name) || board.bought.has(name)))
    .map(([name]) => name);
  return { ready, future };
}

function keepSpareNodes(buyer: Buyer, group: Growable, count: number, canGrow: boolean): void {
  const { board } = buyer;
  const { ready, future } = usableNodes(board, group);
  const spare = [...ready, ...future].filter((name) => !board.simulation.podsOn(name).some(isWorkload)).slice(0, count);
  while (canGrow && spare.length < count) {
    const name = buyer.buyEmpty(group, 'Headroom');
    if (name === undefined) break;
    spare.push(name);
  }
  for (const name of spare) {
    board.close(name);
    board.upcoming.remove(name);
    board.bought.remove(name);
    board.spare.add(name);
  }
}

function keepRoomForPods(buyer: Buyer, group: Growable, { pods: count, requests }: Headroom, canGrow: boolean): void {
  const { board } = buyer;
  const tolerations = group.template.blueprint.taints.map((taint) => ({ ...taint, operator: 'Equal' as const }));
  const needs = { ...NO_NEEDS, requests, tolerations };
  const { ready, future } = usableNodes(board, group);
  const readyPool = board.simulation.createPool(ready);
  for (const name of ready) board.headroomHosts.add(name);
  const futurePool = board.simulation.createPool(future);
  const homeless: Pod[] = [];
  for (let index = 0; index < count; index++) {
    const pod = imaginedPod(`headroom-${String(board.headroomPools.size)}`, needs);
    board.headroomPools.set(pod, readyPool);
    if ((board.placeIn(pod, readyPool) ?? board.placeIn(pod, futurePool)) === undefined) homeless.push(pod);
  }
  const [sample] = homeless;
  if (!sample || !canGrow) return;
  const { nodes } = pack(board, buyer.ledger, [{ sample, pods: homeless, groups: new Set([group]) }], [group]);
  buyer.keep(
    nodes.map((node) => ({ ...node, pods: [] })),
    'Headroom',
  );
}

function growToMinimum(buyer: Buyer, group: Growable): void {
  const { survey } = buyer.board;
  const enforced = survey.settings.enforceNodeGroupMinSize ? group.minSize : 0;
  const target = Math.max(enforced, group.scheduledMinSize);
  if (target === 0) return;
  const departing = departingUnits(group, survey);
  while (buyer.ledger.desiredCapacity(group) - departing < target) {
    if (buyer.buyEmpty(group, 'Minimum') === undefined) return;
  }
}

/** Buys what minimums and headroom ask for, after the pods have had their turn. */
export function keepReserves(buyer: Buyer): void {
  const { survey } = buyer.board;
  const available = availableGroups(survey);
  for (const group of available) growToMinimum(buyer, group);

  for (const headroom of survey.settings.headroom) {
    const group = survey.groupByName.get(headroom.group);
    if (!group || !isGrowable(group) || (headroom.window && !isWindowOpen(headroom.window, survey.nowMs))) continue;
    const canGrow = available.includes(group);
    if (headroom.pods > 0) keepRoomForPods(buyer, group, headroom, canGrow);
    keepSpareNodes(buyer, group, headroom.nodes, canGrow);
  }
}
