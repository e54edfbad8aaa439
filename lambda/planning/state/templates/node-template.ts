import type { Settings } from '../../../config/settings.js';
import type { Group, LaunchSettings } from '../../../model/group.js';
import type { LearnedTemplate } from '../../../model/memory.js';
import type { Node } from '../../../model/node.js';
import type { Resources } from '../../../model/resources.js';
import type { Labels } from '../../../model/selector.js';
import { parseGroupTags, type GroupTags } from '../../../policy/group-tags.js';
import type { ManagedNode } from '../nodes.js';
import { modelledLabels, modelledResources, smallestOption, typeLabels } from './modelled-node.js';
import { launchesType, sharedLabels } from './sample-node.js';
import { lastingTaints } from '../taints.js';

/** A group's next node, before it has a zone, a name or its DaemonSet pods. */
export type NodeTemplate = Omit<LearnedTemplate, 'launchKey'>;

export interface NodeTemplateSources {
  readonly group: Group;
  readonly tags: GroupTags;
  readonly managedNodes: readonly ManagedNode[];
  readonly settings: Settings;
  readonly attachLimitsByType: ReadonlyMap<string, Node['attachLimits']>;
}

function taggedResources({ group, tags }: NodeTemplateSources): Resources {
  return { ...tags.resources, ...parseGroupTags(group.managed?.tags ?? {}).resources };
}

/**
 * A new image outdates every node. Where nothing else names the group's labels, an outdated node of the same type
 * lends its own: otherwise pods that select them could never grow the group again.
 */
function outdatedNodeLabels({ group, tags, managedNodes }: NodeTemplateSources): Labels {
  if (group.managed || Object.keys(tags.labels).length > 0) return {};
  const outdated = managedNodes.find(({ node, instance }) => !node.setAside && launchesType(group, instance.typeName));
  return outdated ? sharedLabels(outdated.node) : {};
}

export function modelledTemplate(sources: NodeTemplateSources, launch: LaunchSettings): NodeTemplate {
  const { group, tags, settings } = sources;
  const { type } = smallestOption(launch);
  const { capacity, allocatable } = modelledResources(group, launch, settings);
  const tagged = taggedResources(sources);
  return {
    typeName: type.name,
    labels: {
      ...modelledLabels(group, type),
      ...outdatedNodeLabels(sources),
      ...typeLabels(type),
      ...tags.labels,
      ...group.managed?.labels,
    },
    taints: lastingTaints([...tags.taints, ...(group.managed?.taints ?? [])], settings),
    capacity: { ...capacity, ...tagged },
    allocatable: { ...allocatable, ...tagged },
    attachLimits: sources.attachLimitsByType.get(type.name) ?? {},
    staticPodRequests: [],
  };
}

function isSmallest(launch: LaunchSettings, typeName: string): boolean {
  const smallest = smallestOption(launch).type;
  const type = launch.options.find((option) => option.type.name === typeName)?.type;
  return (
    type?.vcpus === smallest.vcpus &&
    type.memoryMib === smallest.memoryMib &&
    Object.entries(type.accelerators).every(([name, count]) => smallest.accelerators[name] === count)
  );
}

export function learnedTemplate(sources: NodeTemplateSources, learned: LearnedTemplate): NodeTemplate {
  const { launch } = sources.group;
  if (launch && !isSmallest(launch, learned.typeName)) {
    // A larger node of a mixed policy shows the labels and taints, but not the size to count on.
    const { typeName, capacity, allocatable } = modelledTemplate(sources, launch);
    const labels = { ...learned.labels, ...typeLabels(smallestOption(launch).type) };
    return { ...learned, typeName, labels, capacity, allocatable };
  }
  const tagged = taggedResources(sources);
  return {
    ...learned,
    capacity: { ...tagged, ...learned.capacity },
    allocatable: { ...tagged, ...learned.allocatable },
  };
}
