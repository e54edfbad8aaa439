import type { DaemonSet } from '../../model/cluster.js';
import { minBy } from '../../model/collections.js';
import type { LearnedTemplate } from '../../model/memory.js';
import type { Node } from '../../model/node.js';
import { imaginedPod, NO_NEEDS, podKey, type Pod } from '../../model/pod.js';
import { amountOf } from '../../model/resources.js';
import type { Labels } from '../../model/selector.js';
import { HOSTNAME_LABEL, ZONE_LABEL } from '../../model/well-known.js';
import { suitsNode } from '../../scheduling/filters/all.js';
import type { Member } from '../survey/views.js';
import { learnedBlueprint, modelledBlueprint, type Blueprint, type BlueprintSources } from './blueprint.js';
import { smallestOption } from './modelled-node.js';

/** A new node in one of its group's zones, with the pods that come with it. */
export interface ZonalTemplate {
  readonly zone: string;
  readonly node: Node;
  readonly residents: readonly Pod[];
}

export interface Template {
  readonly source: 'node' | 'memory' | 'model';
  readonly blueprint: Blueprint;
  readonly zones: readonly ZonalTemplate[];
  /** The capacity units that one such node counts for. */
  readonly weight: number;
  readonly cores: number;
  readonly memoryBytes: number;
  readonly dollarsPerHour: number | undefined;
}

export interface TemplateSources extends BlueprintSources {
  readonly witness: Member | undefined;
  readonly learned: LearnedTemplate | undefined;
  readonly daemonSets: readonly DaemonSet[];
}

export function daemonSetKey(pod: Pod): string | undefined {
  if (pod.controller?.kind !== 'DaemonSet') return undefined;
  return podKey({ namespace: pod.namespace, name: pod.controller.name });
}

function labelsInZone(labels: Labels, zone: string): Labels {
  const ownZone = labels[ZONE_LABEL];
  if (ownZone === zone) return labels;
  const entries = Object.entries(labels).filter(([key]) => key !== 'topology.k8s.aws/zone-id');
  return Object.fromEntries(entries.map(([key, value]) => [key, value === ownZone ? zone : value]));
}

/** A running pod shows what admission added to it, and the DaemonSet shows an update: the larger counts. */
function daemonPods(node: Node, { daemonSets, witness }: TemplateSources): Pod[] {
  const byDaemonSet = new Map<string, Pod>();
  for (const pod of witness?.pods ?? []) {
    const key = daemonSetKey(pod);
    if (key !== undefined) byDaemonSet.set(key, pod);
  }
  for (const daemonSet of daemonSets) {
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

function inZone(blueprint: Blueprint, zone: string, sources: TemplateSources): ZonalTemplate {
  const name = `new node of ${sources.group.name}`;
  const node: Node = {
    uid: name,
    name,
    resourceVersion: '',
    createdAtMs: 0,
    labels: { ...labelsInZone(blueprint.labels, zone), [HOSTNAME_LABEL]: name },
    annotations: {},
    taints: blueprint.taints,
    isCordoned: false,
    capacity: blueprint.capacity,
    allocatable: blueprint.allocatable,
    conditions: ['Ready'],
    readyChangedAtMs: 0,
    attachLimits: blueprint.attachLimits,
  };
  const staticPods = blueprint.staticPodRequests.map((requests, index) => ({
    ...imaginedPod(`static-${String(index)}`, { ...NO_NEEDS, requests }),
    isMirror: true,
  }));
  return { zone, node, residents: [...staticPods, ...daemonPods(node, sources)] };
}

export function buildTemplate(sources: TemplateSources): Template | undefined {
  const { group, tags, learned, witness } = sources;
  const { launch } = group;
  const blueprint = learned ? learnedBlueprint(sources, learned) : launch && modelledBlueprint(sources, launch);
  if (!blueprint) return undefined;

  const option = launch && smallestOption(launch);
  const taggedZone = learned ? undefined : tags.labels[ZONE_LABEL];
  const zones = taggedZone === undefined ? group.zones : [taggedZone];
  return {
    source: witness ? 'node' : learned ? 'memory' : 'model',
    blueprint,
    zones: zones.map((zone) => inZone(blueprint, zone, sources)),
    weight: option?.weight ?? minBy(group.instances, ({ weight }) => weight)?.weight ?? 1,
    cores: amountOf(blueprint.capacity, 'cpu') / 1000,
    memoryBytes: amountOf(blueprint.capacity, 'memory'),
    dollarsPerHour: tags.dollarsPerHour ?? group.dollarsPerHourByType[blueprint.typeName],
  };
}

export function nodeFrom({ node }: ZonalTemplate, name: string): Node {
  return { ...node, uid: name, name, labels: { ...node.labels, [HOSTNAME_LABEL]: name } };
}
