import type { DaemonSet } from '../../../model/cluster.js';
import { minBy } from '../../../model/collections.js';
import type { LearnedTemplate } from '../../../model/memory.js';
import type { Node } from '../../../model/node.js';
import { NO_NEEDS, podKey, simulatedPod, type Pod } from '../../../model/pod.js';
import { amountOf, sumOf, type Resources } from '../../../model/resources.js';
import type { Labels } from '../../../model/selector.js';
import { GROUP_LABEL, HOSTNAME_LABEL, ZONE_LABEL } from '../../../model/well-known.js';
import { suitsNode } from '../../../scheduling/filters/all.js';
import type { ManagedNode } from '../nodes.js';
import { smallestOption } from './modelled-node.js';
import { learnedTemplate, modelledTemplate, type NodeTemplate, type NodeTemplateSources } from './node-template.js';

/** A new node in one of its group's zones, with the pods that come with it. */
export interface ZonalTemplate {
  readonly zone: string;
  readonly node: Node;
  readonly daemonPods: readonly Pod[];
  /** What those pods leave of its allocatable. */
  readonly free: Resources;
}

export interface GroupTemplate {
  readonly source: 'node' | 'memory' | 'model';
  readonly nodeTemplate: NodeTemplate;
  readonly zones: readonly ZonalTemplate[];
  /** The capacity units that one such node counts for. */
  readonly weight: number;
  readonly cores: number;
  readonly memoryBytes: number;
  readonly dollarsPerHour: number | undefined;
}

export interface TemplateSources extends NodeTemplateSources {
  readonly sampleNode: ManagedNode | undefined;
  readonly learned: LearnedTemplate | undefined;
  readonly daemonSets: readonly DaemonSet[];
}

export function daemonSetKey(pod: Pod): string | undefined {
  if (pod.controller?.kind !== 'DaemonSet') return undefined;
  const { apiGroup, name } = pod.controller;
  return podKey({ namespace: pod.namespace, name: apiGroup === undefined ? name : `${apiGroup}/${name}` });
}

function labelsInZone(labels: Labels, zone: string): Labels {
  const ownZone = labels[ZONE_LABEL];
  if (ownZone === zone) return labels;
  const entries = Object.entries(labels).filter(([key]) => key !== 'topology.k8s.aws/zone-id');
  return Object.fromEntries(entries.map(([key, value]) => [key, value === ownZone ? zone : value]));
}

/** A running pod shows what admission added to it, and the DaemonSet shows an update: the larger counts. */
function daemonSetPodsFor(node: Node, { daemonSets, sampleNode }: TemplateSources): Pod[] {
  const byDaemonSet = new Map<string, Pod>();
  for (const pod of sampleNode?.pods ?? []) {
    const key = daemonSetKey(pod);
    if (key !== undefined) byDaemonSet.set(key, pod);
  }
  // A DaemonSet whose pod is larger than the node never runs there, and so takes no room.
  const outgrows = ({ needs: { requests } }: Pod): boolean =>
    ['cpu', 'memory'].some((name) => amountOf(requests, name) > amountOf(node.allocatable, name));
  for (const daemonSet of daemonSets) {
    if (daemonSet.setAside || outgrows(daemonSet.pod)) continue;
    const key = podKey(daemonSet);
    const running = byDaemonSet.get(key);
    const asksMore = (name: string): boolean =>
      amountOf(daemonSet.pod.needs.requests, name) > amountOf(running?.needs.requests ?? {}, name);
    if (!suitsNode(daemonSet.pod.needs, node)) byDaemonSet.delete(key);
    else if (!running || asksMore('cpu') || asksMore('memory')) {
      const controller = { kind: 'DaemonSet', name: daemonSet.name, uid: '' };
      byDaemonSet.set(key, { ...daemonSet.pod, namespace: daemonSet.namespace, controller, isDaemon: true });
    }
  }
  return [...byDaemonSet.values()];
}

function inZone(nodeTemplate: NodeTemplate, zone: string, sources: TemplateSources): ZonalTemplate {
  const name = `new node of ${sources.group.name}`;
  const node: Node = {
    uid: name,
    name,
    resourceVersion: '',
    createdAtMs: 0,
    labels: { ...labelsInZone(nodeTemplate.labels, zone), [HOSTNAME_LABEL]: name, [GROUP_LABEL]: sources.group.name },
    annotations: {},
    taints: nodeTemplate.taints,
    isCordoned: false,
    capacity: nodeTemplate.capacity,
    allocatable: nodeTemplate.allocatable,
    conditions: ['Ready'],
    readyChangedAtMs: 0,
    attachLimits: nodeTemplate.attachLimits,
  };
  const staticPods = nodeTemplate.staticPodRequests.map((requests, index) => ({
    ...simulatedPod(`static-${String(index)}`, { ...NO_NEEDS, requests }),
    isMirror: true,
  }));
  const daemonPods = [...staticPods, ...daemonSetPodsFor(node, sources)];
  const taken = sumOf(daemonPods.map(({ needs }) => needs.requests));
  const free = Object.entries(node.allocatable).map(
    ([name, amount]) => [name, Math.max(0, amount - amountOf(taken, name))] as const,
  );
  return { zone, node, daemonPods, free: Object.fromEntries(free) };
}

export function isLargeEnough({ free }: ZonalTemplate, { needs: { requests } }: Pod): boolean {
  for (const name in requests) if (amountOf(requests, name) > amountOf(free, name)) return false;
  return true;
}

export function buildTemplate(sources: TemplateSources): GroupTemplate | undefined {
  const { group, tags, learned, sampleNode } = sources;
  const { launch } = group;
  const nodeTemplate = learned ? learnedTemplate(sources, learned) : launch && modelledTemplate(sources, launch);
  if (!nodeTemplate) return undefined;

  const option = launch && smallestOption(launch);
  const taggedZone = learned ? undefined : tags.labels[ZONE_LABEL];
  const zones = taggedZone === undefined ? group.zones : [taggedZone];
  return {
    source: sampleNode ? 'node' : learned ? 'memory' : 'model',
    nodeTemplate,
    zones: zones.map((zone) => inZone(nodeTemplate, zone, sources)),
    weight: option?.weight ?? minBy(group.instances, ({ weight }) => weight)?.weight ?? 1,
    cores: amountOf(nodeTemplate.capacity, 'cpu') / 1000,
    memoryBytes: amountOf(nodeTemplate.capacity, 'memory'),
    dollarsPerHour: tags.dollarsPerHour ?? group.dollarsPerHourByType[nodeTemplate.typeName],
  };
}
