import type { Settings } from '../../../config/settings.js';
import { isLaunchUnread, type Group } from '../../../model/group.js';
import type { LearnedTemplate } from '../../../model/memory.js';
import type { Node } from '../../../model/node.js';
import { amountOf, GIB } from '../../../model/resources.js';
import type { Labels } from '../../../model/selector.js';
import { MINUTE_MS } from '../../../model/time.js';
import { HOSTNAME_LABEL, LOAD_BALANCER_EXCLUSION_LABEL } from '../../../model/well-known.js';
import type { ManagedNode } from '../nodes.js';
import { lastingTaints } from '../taints.js';

/** Labels and devices can arrive a little after the node is Ready. */
const SETTLING_TIME_MS = MINUTE_MS;

const OWN_LABELS = [HOSTNAME_LABEL, LOAD_BALANCER_EXCLUSION_LABEL, 'alpha.eksctl.io/instance-id'];

export function sharedLabels(node: Node): Labels {
  return Object.fromEntries(Object.entries(node.labels).filter(([key]) => !OWN_LABELS.includes(key)));
}

export function launchesType(group: Group, typeName: string): boolean {
  return group.launch?.options.some(({ type }) => type.name === typeName) ?? true;
}

/** Negative when `a` is the better sample: smaller, then with fewer added taints and more devices, then newer. */
function compareSampleNodes(a: Node, b: Node, settings: Settings): number {
  const memoryGib = (node: Node): number => Math.round(amountOf(node.capacity, 'memory') / GIB);
  const resourceCount = (node: Node): number => Object.values(node.allocatable).filter((amount) => amount > 0).length;
  return (
    amountOf(a.capacity, 'cpu') - amountOf(b.capacity, 'cpu') ||
    memoryGib(a) - memoryGib(b) ||
    lastingTaints(a.taints, settings).length - lastingTaints(b.taints, settings).length ||
    resourceCount(b) - resourceCount(a) ||
    b.createdAtMs - a.createdAtMs
  );
}

/** The live node that best shows what the group would launch now. */
export function chooseSampleNode(
  group: Group,
  managedNodes: readonly ManagedNode[],
  settings: Settings,
  nowMs: number,
): ManagedNode | undefined {
  const current = managedNodes.filter(
    ({ node, instance, isReady }) =>
      isReady &&
      !node.setAside &&
      (!instance.isOutdated || isLaunchUnread(group)) &&
      launchesType(group, instance.typeName),
  );
  const settled = current.filter(({ node }) => !node.isCordoned && nowMs - node.readyChangedAtMs >= SETTLING_TIME_MS);
  let best: ManagedNode | undefined;
  for (const managed of settled.length > 0 ? settled : current) {
    if (!best || compareSampleNodes(managed.node, best.node, settings) < 0) best = managed;
  }
  return best;
}

export function learnFrom(sampleNode: ManagedNode, group: Group, settings: Settings): LearnedTemplate {
  const { node, instance, pods } = sampleNode;
  return {
    launchKey: group.launch?.key ?? '',
    typeName: instance.typeName,
    labels: sharedLabels(node),
    taints: lastingTaints(node.taints, settings),
    capacity: node.capacity,
    allocatable: node.allocatable,
    attachLimits: node.attachLimits,
    staticPodRequests: pods
      .filter((pod) => pod.isMirror || (pod.isDaemon && pod.controller?.kind !== 'DaemonSet'))
      .map((pod) => pod.needs.requests),
  };
}

/**
 * A taint that an earlier node of the same launch settings lacked was put on by someone. Remembered, it would keep a
 * group at zero for ever.
 */
export function worthRemembering(learned: LearnedTemplate, earlier: LearnedTemplate | undefined): LearnedTemplate {
  if (!earlier) return learned;
  return { ...learned, taints: learned.taints.filter(({ key }) => earlier.taints.some((taint) => taint.key === key)) };
}
