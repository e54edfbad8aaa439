import { isActive, launchedUnits, type Instance } from '../../model/group.js';
import { SECOND_MS } from '../../model/time.js';
import { isScalable, type GroupView, type ScalableGroup } from './groups.js';
import type { ManagedNode } from './nodes.js';
import type { PlanState } from './plan-state.js';
import { asStarted } from './starting-nodes.js';
import { daemonSetKey } from './templates/cluster-evidence.js';
import { templateIn } from './templates/group-template.js';

/** Takes a starting node as it will be: untainted, with its devices, its late labels and its DaemonSet pods. */
function assumeStarted(state: PlanState, view: ManagedNode, group: GroupView): void {
  const { node, instance, pods } = view;
  const template = templateIn(group, instance.zone);
  state.simulation.updateNode(asStarted(view, template?.node, state.cluster.settings));
  const present = new Set(pods.map(daemonSetKey));
  for (const pod of template?.daemonPods ?? []) {
    if (pod.isDaemon && !present.has(daemonSetKey(pod))) state.simulation.place(pod, node.name);
  }
}

/** Capacity Rebalancing may hear of an instance only as Ebbtide does, and its launch takes a moment to show. */
const REBALANCING_DELAY_MS = 15 * SECOND_MS;

/** The warned instances for which the group is about to launch one by itself. */
function awaitingRebalancing({ group, managedNodes, backoff, template }: ScalableGroup, nowMs: number): Instance[] {
  if (!group.hasCapacityRebalancing || backoff) return [];
  const launched = Math.floor(Math.max(0, launchedUnits(group) - group.desiredCapacity) / template.weight);
  return managedNodes
    .flatMap(({ record, instance }) =>
      record?.cause === 'spot-interruption' && isActive(instance) ? { instance, atMs: record.createdAtMs } : [],
    )
    .sort((a, b) => a.atMs - b.atMs)
    .slice(launched)
    .filter(({ atMs }) => nowMs - atMs < REBALANCING_DELAY_MS)
    .map(({ instance }) => instance);
}

/** Until a group with no template has an instance, nothing says whether its sizes count nodes, vCPUs or MiB. */
const MAX_UNLAUNCHED_STAND_INS = 100;

function addStandIns(state: PlanState, group: GroupView): void {
  const { zones } = group.group;
  const length = Math.min(group.unlaunchedNodes, MAX_UNLAUNCHED_STAND_INS);
  const unlaunched = Array.from({ length }, (_, index) => zones[index % zones.length] ?? '');
  for (const zone of [...group.booting.map((instance) => instance.zone), ...unlaunched]) {
    const template = templateIn({ template: group.standIn }, zone);
    if (template) state.markUpcoming(state.addSimulatedNode(template), group);
  }
}

/** Adds the nodes that are on their way. Those with no known zone are left for pods to choose one for. */
export function addUpcomingNodes(state: PlanState): void {
  for (const group of state.cluster.groups) {
    for (const managed of group.managedNodes) {
      if (managed.condition !== 'starting') continue;
      assumeStarted(state, managed, group);
      state.markUpcoming(managed.node.name, group);
    }
    if (!isScalable(group)) {
      addStandIns(state, group);
      continue;
    }
    const zones = [...group.booting, ...awaitingRebalancing(group, state.cluster.nowMs)].map(({ zone }) => zone);
    if (group.template.zones.length > 1) state.zonelessNodes.set(group, group.unlaunchedNodes);
    else zones.push(...Array<string>(group.unlaunchedNodes).fill(''));
    for (const zone of zones) {
      const template = templateIn(group, zone);
      if (template) state.markUpcoming(state.addSimulatedNode(template), group);
    }
  }
}

/** Puts the upcoming nodes whose zone no pod has chosen in their likeliest zones. */
export function settleZonelessNodes(state: PlanState): void {
  for (const [group, count] of state.zonelessNodes) {
    for (let index = 0; index < count; index++) {
      const [template] = state.quotas.likeliestZones(group);
      if (!template) break;
      state.quotas.expect(group, template.zone);
      state.markUpcoming(state.addSimulatedNode(template), group);
    }
    state.zonelessNodes.delete(group);
  }
}
