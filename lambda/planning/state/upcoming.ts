import { groupBy } from '../../model/collections.js';
import { isActive, launchedUnits } from '../../model/group.js';
import type { Node } from '../../model/node.js';
import { amountOf } from '../../model/resources.js';
import type { PlanState } from './plan-state.js';
import { isScalable, type ScalableGroup, type GroupView, type ManagedNode } from './views.js';
import { lastingTaints } from './templates/taints.js';
import { daemonSetKey, type ZonalTemplate } from './templates/group-template.js';

export function templateIn(group: GroupView, zone: string): ZonalTemplate | undefined {
  const zones = group.template?.zones ?? [];
  return zones.find((template) => template.zone === zone) ?? zones[0];
}

/** Takes a starting node as it will be: untainted, with its devices, its late labels and its DaemonSet pods. */
function assumeStarted(state: PlanState, { node, instance, pods }: ManagedNode, group: GroupView): void {
  const template = templateIn(group, instance.zone);
  const missing = Object.entries(template?.node.allocatable ?? {}).filter(
    ([name]) => amountOf(node.allocatable, name) === 0,
  );
  const started: Node = {
    ...node,
    labels: { ...template?.node.labels, ...node.labels },
    taints: lastingTaints(node.taints, state.cluster.settings),
    allocatable: { ...node.allocatable, ...Object.fromEntries(missing) },
    attachLimits: { ...template?.node.attachLimits, ...node.attachLimits },
  };
  state.simulation.updateNode(started);
  const present = new Set(pods.map(daemonSetKey));
  for (const pod of template?.daemonPods ?? []) {
    if (pod.isDaemon && !present.has(daemonSetKey(pod))) state.simulation.place(pod, node.name);
  }
}

export function instancesByZone({ group }: GroupView): Map<string, number> {
  const byZone = groupBy(group.instances.filter(isActive), ({ zone }) => zone);
  return new Map([...byZone].map(([zone, instances]) => [zone, instances.length]));
}

/**
 * Puts the nodes that are on their way on the board. Answers with the launches whose zone is not known yet, which
 * are left for the pods to claim: guessing the wrong zone would buy their room twice.
 */
export function addUpcomingNodes(state: PlanState): Map<ScalableGroup, number> {
  const zoneless = new Map<ScalableGroup, number>();
  for (const group of state.cluster.groups) {
    for (const managed of group.managedNodes) {
      if (managed.condition !== 'starting') continue;
      assumeStarted(state, managed, group);
      state.markUpcoming(managed.node.name, group.name);
    }
    if (!isScalable(group)) continue;
    // The group replaces a reclaimed spot instance by itself.
    const replaced = group.managedNodes.filter(
      ({ record, instance }) => record?.cause === 'spot-interruption' && isActive(instance),
    );
    const surplus = Math.floor(
      Math.max(0, launchedUnits(group.group) - group.group.desiredCapacity) / group.template.weight,
    );
    const expected = group.backoff ? [] : replaced.slice(surplus).map(({ instance }) => instance);
    const zones = [...group.booting, ...expected].map(({ zone }) => zone);
    if (group.template.zones.length > 1) zoneless.set(group, group.unlaunchedNodes);
    else zones.push(...Array<string>(group.unlaunchedNodes).fill(''));
    for (const zone of zones) {
      const template = templateIn(group, zone);
      if (template) state.markUpcoming(state.addSimulatedNode(template), group.name);
    }
  }
  return zoneless;
}
