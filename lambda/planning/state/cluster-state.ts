import { sumBy } from '../../model/collections.js';
import type { InstanceMemory } from '../../model/memory.js';
import type { Node } from '../../model/node.js';
import type { NodeCounts } from '../../model/plan.js';
import { viewGroup } from './groups.js';
import { countNodes, isHealthy } from './health.js';
import type { PlanInput } from './input.js';
import { viewNode } from './nodes.js';
import type { GroupView, NodeView } from './views.js';

/** How things stand, before anything is decided. */
export interface ClusterState extends PlanInput {
  readonly groups: readonly GroupView[];
  readonly groupByName: ReadonlyMap<string, GroupView>;
  readonly nodes: readonly NodeView[];
  readonly counts: NodeCounts;
  readonly isHealthy: boolean;
  readonly instanceMemory: Readonly<Record<string, InstanceMemory>>;
}

function viewUnmanaged(node: Node, mayBeWarm: boolean, input: PlanInput): NodeView {
  const view = viewNode(node, undefined, input);
  const isSuperseded = node.instanceId !== undefined && input.nodeByInstance.get(node.instanceId) !== node;
  // Groups do not list their warm pools, so an unready node of no group may well be asleep in one.
  return isSuperseded || (mayBeWarm && view.condition === 'unready') ? { ...view, condition: 'parked' } : view;
}

export function readClusterState(input: PlanInput): ClusterState {
  const byName = input.snapshot.groups.toSorted((a, b) => (a.name < b.name ? -1 : 1));
  const viewed = byName.map((group) => viewGroup(group, input));
  const groups = viewed.map(({ view }) => view);
  const managedNodes = new Map(
    groups.flatMap((group) => group.managedNodes).map((managed) => [managed.node.name, managed]),
  );
  const mayBeWarm = groups.some(({ group }) => group.hasWarmPool);
  const nodes = input.snapshot.cluster.nodes
    .map((node) => managedNodes.get(node.name) ?? viewUnmanaged(node, mayBeWarm, input))
    .sort((a, b) => (a.node.name < b.node.name ? -1 : 1));
  const counts = countNodes(
    nodes,
    sumBy(groups, (group) => group.counts.unregistered),
    sumBy(groups, (group) => group.counts.longUnregistered),
  );
  return {
    ...input,
    groups,
    groupByName: new Map(groups.map((group) => [group.name, group])),
    nodes,
    counts,
    isHealthy: isHealthy(counts, input.settings),
    instanceMemory: Object.fromEntries(viewed.flatMap(({ instances }) => Object.entries(instances))),
  };
}

export function groupOf(cluster: ClusterState, { groupName }: { readonly groupName: string }): GroupView {
  const group = cluster.groupByName.get(groupName);
  if (!group) throw new Error(`The group ${groupName} was not surveyed.`);
  return group;
}
