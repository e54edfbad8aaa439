import { groupBy, once, sumBy } from '../../model/collections.js';
import { finding, findingsAmong, WAIT, type Finding } from '../../model/finding.js';
import type { InstanceMemory } from '../../model/memory.js';
import type { Node } from '../../model/node.js';
import type { NodeCounts } from '../../model/plan.js';
import { ruleContext } from '../../policy/drain-rules/all.js';
import { type RuleContext, type WorkloadContext } from '../../policy/drain-rules/rule.js';
import { withWorkloads } from '../../policy/drain-rules/workload.js';
import { paused } from '../../policy/stand-down.js';
import { isWindowOpen } from '../../policy/windows.js';
import { viewGroup, type GroupView } from './groups.js';
import { isClusterHealthy } from './health.js';
import type { PlanInput } from './input.js';
import { countNodes, viewNode, type NodeView } from './nodes.js';
import { readPriorities } from './priorities.js';
import { withStandIn } from './stand-ins.js';
import { ClusterEvidence } from './templates/cluster-evidence.js';
import { wantedFeatures, wantedNames } from './wanted-names.js';

/** The cluster as it was read, before anything is decided. */
export interface ClusterState extends PlanInput {
  readonly groups: readonly GroupView[];
  readonly groupByName: ReadonlyMap<string, GroupView>;
  readonly nodes: readonly NodeView[];
  readonly managedByInstance: ReadonlyMap<string, NodeView>;
  readonly emptiestFirst: readonly string[];
  /** The node names of each group, and of the unmanaged nodes. */
  readonly emptiestFirstByGroup: readonly (readonly string[])[];
  readonly counts: NodeCounts;
  /** Judged by the managed nodes alone: the others come and go as their own owners see fit. */
  readonly isHealthy: boolean;
  /** What stops every voluntary drain just now. */
  readonly holds: readonly Finding[];
  readonly rules: RuleContext & WorkloadContext;
  /** Why the priority expander's ConfigMap cannot be used. */
  readonly priorityProblem: string | undefined;
  readonly instanceMemory: Readonly<Record<string, InstanceMemory>>;
}

function viewUnmanaged(node: Node, mayBeWarm: boolean, input: PlanInput): NodeView {
  const view = viewNode(node, undefined, input);
  const isSuperseded = node.instanceId !== undefined && input.nodeByInstance.get(node.instanceId) !== node;
  // While a warm pool has instances that were not listed, an unready node of no group may well be one of them.
  // It still bears the marks of its drain if the record was lost.
  const seemsAsleep = view.condition === 'unready' || (view.condition === 'leaving' && !view.isReady && !view.record);
  return isSuperseded || (mayBeWarm && seemsAsleep) ? { ...view, condition: 'parked' } : view;
}

function clusterHolds({ settings, snapshot, nowMs }: PlanInput): Finding[] {
  const window = settings.noDisruptionWindows.find((each) => isWindowOpen(each, nowMs));
  return findingsAmong([
    snapshot.pause?.scope === 'scale-down' && paused(snapshot.pause),
    window && finding('NoDisruptionWindow', `The window "${window.cron}" allows no voluntary disruption.`, WAIT),
  ]);
}

export function readClusterState(input: PlanInput): ClusterState {
  const { snapshot, settings, nowMs } = input;
  const { budgets, controllers, pods } = snapshot.cluster;
  const rules = ruleContext(budgets, controllers, settings, nowMs);
  const priorities = readPriorities(input);
  const byName = snapshot.groups.toSorted((a, b) => (a.name < b.name ? -1 : 1));
  const groupInput = {
    ...input,
    elsewhere: new ClusterEvidence(snapshot.cluster, snapshot.groups),
    wantedNames: once(() => wantedNames(snapshot.cluster, input.claimCatalog.classes)),
    wantedFeatures: once(() => wantedFeatures(snapshot.cluster)),
  };
  const viewed = byName.map((group) => viewGroup(group, priorities, groupInput));
  const views = viewed.map(({ view }) => view);
  const groups = views.map((view) => withStandIn(view, views, groupInput));
  const managedNodes = new Map(
    groups.flatMap((group) => group.managedNodes).map((managed) => [managed.node.name, managed]),
  );
  const mayBeWarm = groups.some(({ group }) => group.hasWarmPool && !group.isWarmPoolListed);
  const nodes = snapshot.cluster.nodes
    .map((node) => managedNodes.get(node.name) ?? viewUnmanaged(node, mayBeWarm, input))
    .sort((a, b) => (a.node.name < b.node.name ? -1 : 1));
  const emptiestFirst = nodes.toSorted((a, b) => a.utilization - b.utilization);
  const byGroup = groupBy(emptiestFirst, ({ groupName }) => groupName);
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
    managedByInstance: new Map([...managedNodes.values()].map((view) => [view.instance.id, view])),
    emptiestFirst: emptiestFirst.map(({ node }) => node.name),
    emptiestFirstByGroup: [...byGroup.values()].map((views) => views.map(({ node }) => node.name)),
    counts,
    isHealthy: isClusterHealthy([...managedNodes.values()], settings),
    holds: clusterHolds(input),
    rules: withWorkloads({ ...rules, drainedSinceMs: input.memory.drainedSinceMs }, pods, controllers),
    priorityProblem: priorities.problem,
    instanceMemory: Object.fromEntries(viewed.flatMap(({ instances }) => Object.entries(instances))),
  };
}

export function groupOf(cluster: ClusterState, { groupName }: { readonly groupName: string }): GroupView {
  const group = cluster.groupByName.get(groupName);
  if (!group) throw new Error(`The group ${groupName} was not read.`);
  return group;
}
