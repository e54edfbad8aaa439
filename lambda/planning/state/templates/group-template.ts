import { minBy, once } from '../../../model/collections.js';
import { withRuleTaints, type ResourceSlice } from '../../../model/devices.js';
import type { Group } from '../../../model/group.js';
import type { GroupMemory } from '../../../model/memory.js';
import type { Node } from '../../../model/node.js';
import { NO_NEEDS, simulatedPod, type Pod } from '../../../model/pod.js';
import { amountOf, sumOf, type Resources } from '../../../model/resources.js';
import { GROUP_LABEL, HOSTNAME_LABEL, ZONE_ID_LABEL, ZONE_LABEL } from '../../../model/well-known.js';
import type { GroupTags } from '../../../policy/group-tags.js';
import type { ManagedNode } from '../nodes.js';
import type { TemplateInput } from './cluster-evidence.js';
import { daemonPodsFor } from './daemon-pods.js';
import { declaredEvidence } from './declarations.js';
import { slicesFrom } from './device-tables.js';
import { smallestOption } from './modelled-node.js';
import {
  bestCaseOf,
  hasDoubts,
  nodeTemplateOf,
  unseenFeatures,
  type NodeTemplate,
  type NodeTemplateSources,
} from './node-template.js';
import { smallestOf } from './observation.js';
import { learnDevices } from './own-devices.js';
import { learnFromOwnNodes, sortNodes, type TemplateMemory } from './own-nodes.js';
import { inZone } from './zone-labels.js';

/** A new node in one of its group's zones, with the pods that come with it. */
export interface ZonalTemplate {
  readonly zone: string;
  readonly node: Node;
  readonly daemonPods: readonly Pod[];
  /** What those pods leave of its allocatable, and of the resources that its devices back. */
  readonly free: Resources;
}

export interface GroupTemplate {
  readonly source: 'node' | 'memory' | 'model';
  /** Settled nodes of these launch settings have shown it, so it has nothing that it does not name. */
  readonly isComplete: boolean;
  /** It has a label or taint that only a new node can decide. */
  readonly hasDoubts: boolean;
  /** It may have devices or features that only a new node can show. */
  readonly hasUnseen: boolean;
  readonly nodeTemplate: NodeTemplate;
  readonly zones: readonly ZonalTemplate[];
  /** The same nodes if every guess and doubt came out in a pod's favour. Empty when there is none. */
  readonly bestCases: () => readonly ZonalTemplate[];
  /** The capacity units that one such node counts for. */
  readonly weight: number;
  readonly cores: number;
  readonly memoryBytes: number;
  readonly dollarsPerHour: number | undefined;
}

/** How many devices the node may have for each extended resource that a DeviceClass backs and the node does not list. */
function backedAmounts(
  { allocatable, unseenAccelerators = {} }: NodeTemplate,
  slices: readonly ResourceSlice[],
  { claimCatalog: { classes }, snapshot }: TemplateInput,
): Resources {
  const reachable = [...slices, ...(snapshot.cluster.devices?.networkSlices ?? [])];
  const entries = [...classes.byResource].flatMap(([resource, { name }]) => {
    const ofClass = reachable.flatMap(({ devices }) => devices.filter((device) => classes.isOfClass(name, device)));
    const count = Math.max(ofClass.length, ...Object.values(unseenAccelerators));
    return count > 0 && amountOf(allocatable, resource) === 0 ? [[resource, count] as const] : [];
  });
  return Object.fromEntries(entries);
}

function inZones(
  nodeTemplate: NodeTemplate,
  tags: GroupTags,
  { group, own, input }: NodeTemplateSources,
): ZonalTemplate[] {
  const name = `new node of ${group.name}`;
  const [sample] = smallestOf(own?.sampleNodes ?? [], group);
  const daemonSetPodsOn = daemonPodsFor(sample?.pods ?? [], input);
  const staticPods = nodeTemplate.staticPodRequests.map((requests, index) => ({
    ...simulatedPod(`static-${String(index)}`, { ...NO_NEEDS, requests }),
    isMirror: true,
  }));
  // The group decides where it launches. A tag counts only where it gives the zone another name, and no node says otherwise.
  const taggedZone = tags.labels[ZONE_LABEL];
  const zones = taggedZone === undefined || own || group.zones.includes(taggedZone) ? group.zones : [taggedZone];
  const taggedZoneId =
    zones.length === 1 ? (group.managed?.labels[ZONE_ID_LABEL] ?? tags.labels[ZONE_ID_LABEL]) : undefined;
  const taintRules = input.snapshot.cluster.devices?.taintRules ?? [];
  const slices = slicesFrom(nodeTemplate.devices, name).map((slice) => withRuleTaints(slice, taintRules));
  const offered = { ...nodeTemplate.allocatable, ...backedAmounts(nodeTemplate, slices, input) };
  return zones.map((zone) => {
    const zoneId = own?.learned.zoneIds?.[zone] ?? input.elsewhere.zoneIds.get(zone) ?? taggedZoneId;
    const node: Node = {
      uid: name,
      name,
      resourceVersion: '',
      createdAtMs: 0,
      labels: { ...inZone(nodeTemplate.labels, zone, zoneId), [HOSTNAME_LABEL]: name, [GROUP_LABEL]: group.name },
      annotations: {},
      taints: nodeTemplate.taints,
      isCordoned: false,
      capacity: nodeTemplate.capacity,
      allocatable: nodeTemplate.allocatable,
      conditions: ['Ready'],
      readyChangedAtMs: 0,
      attachLimits: nodeTemplate.attachLimits,
      features: nodeTemplate.features,
      slices: slices.length > 0 ? slices : undefined,
      unseenAccelerators: nodeTemplate.unseenAccelerators,
    };
    const daemonPods = [...staticPods, ...daemonSetPodsOn(node)];
    const taken = sumOf(daemonPods.map(({ needs }) => needs.requests));
    const free = Object.entries(offered).map(
      ([resource, amount]) => [resource, Math.max(0, amount - amountOf(taken, resource))] as const,
    );
    return { zone, node, daemonPods, free: Object.fromEntries(free) };
  });
}

export function isLargeEnough({ free }: Pick<ZonalTemplate, 'free'>, { needs: { requests } }: Pod): boolean {
  for (const name in requests) if (amountOf(requests, name) > amountOf(free, name)) return false;
  return true;
}

/** The capacity units that the group's next node counts for. */
export function nextWeightOf({ launch, instances }: Group): number {
  return (launch ? smallestOption(launch) : minBy(instances, ({ weight }) => weight))?.weight ?? 1;
}

/** Returns the group's next node, if anything says how large it is, and what to remember of it. */
export function buildTemplate(
  group: Group,
  tags: GroupTags,
  managedNodes: readonly ManagedNode[],
  input: TemplateInput,
): { template: GroupTemplate | undefined; memory: TemplateMemory & Pick<GroupMemory, 'devices'> } {
  const declared = declaredEvidence(group, tags, input.settings);
  const nodes = sortNodes(managedNodes, group);
  const { own, memory: ofNodes } = learnFromOwnNodes(group, nodes, declared, input);
  const devices = learnDevices(group, nodes, input);
  const memory = { ...ofNodes, devices: devices.memory };
  const sources = { group, declared, own, devices, input };
  const nodeTemplate = nodeTemplateOf(sources);
  if (!nodeTemplate) return { template: undefined, memory };

  const findBestCases = (): ZonalTemplate[] => {
    const bestCase = bestCaseOf(sources, nodeTemplate);
    return bestCase ? inZones(bestCase, tags, sources) : [];
  };
  const template: GroupTemplate = {
    source: own ? (own.isLive ? 'node' : 'memory') : 'model',
    isComplete: own !== undefined && !own.learned.isPartial,
    hasDoubts: own !== undefined && hasDoubts(own),
    hasUnseen: devices.unseenAccelerators !== undefined || unseenFeatures(sources, nodeTemplate).length > 0,
    nodeTemplate,
    zones: inZones(nodeTemplate, tags, sources),
    bestCases: once(findBestCases),
    weight: nextWeightOf(group),
    cores: amountOf(nodeTemplate.capacity, 'cpu') / 1000,
    memoryBytes: amountOf(nodeTemplate.capacity, 'memory'),
    dollarsPerHour: tags.dollarsPerHour ?? group.dollarsPerHourByType[nodeTemplate.typeName],
  };
  return { template, memory };
}

export function templateIn(
  { template }: { readonly template: GroupTemplate | undefined },
  zone: string,
): ZonalTemplate | undefined {
  const zones = template?.zones ?? [];
  return zones.find((each) => each.zone === zone) ?? zones[0];
}
