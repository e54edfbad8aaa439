import type { Settings } from '../../config/settings.js';
import type { Group, LaunchSettings } from '../../model/group.js';
import type { LearnedTemplate } from '../../model/memory.js';
import type { Node } from '../../model/node.js';
import type { Resources } from '../../model/resources.js';
import type { Labels } from '../../model/selector.js';
import type { Member } from '../survey/views.js';
import { parseGroupTags, type GroupTags } from './group-tags.js';
import { launchesType, sharedLabels } from './learning.js';
import { modelledLabels, modelledResources, smallestOption, typeLabels } from './modelled-node.js';
import { lastingTaints } from './passing-taints.js';

/** A group's next node, before it has a zone, a name or its DaemonSet pods. */
export type Blueprint = Omit<LearnedTemplate, 'launchKey'>;

export interface BlueprintSources {
  readonly group: Group;
  readonly tags: GroupTags;
  readonly members: readonly Member[];
  readonly settings: Settings;
  readonly attachLimitsByType: ReadonlyMap<string, Node['attachLimits']>;
}

function taggedResources({ group, tags }: BlueprintSources): Resources {
  return { ...tags.resources, ...parseGroupTags(group.managed?.tags ?? {}).resources };
}

/**
 * A new image outdates every node. Where nothing else names the group's labels, an outdated node of the same type
 * lends its own: otherwise pods that select them could never grow the group again.
 */
function lentLabels({ group, tags, members }: BlueprintSources): Labels {
  if (group.managed || Object.keys(tags.labels).length > 0) return {};
  const lender = members.find(({ instance }) => launchesType(group, instance.typeName));
  return lender ? sharedLabels(lender.node) : {};
}

export function modelledBlueprint(sources: BlueprintSources, launch: LaunchSettings): Blueprint {
  const { group, tags, settings } = sources;
  const { type } = smallestOption(launch);
  const { capacity, allocatable } = modelledResources(group, launch, settings);
  const tagged = taggedResources(sources);
  return {
    typeName: type.name,
    labels: {
      ...modelledLabels(group, type),
      ...lentLabels(sources),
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

export function learnedBlueprint(sources: BlueprintSources, learned: LearnedTemplate): Blueprint {
  const { launch } = sources.group;
  if (launch && !isSmallest(launch, learned.typeName)) {
    // A larger node of a mixed policy shows the labels and taints, but not the size to count on.
    const { typeName, capacity, allocatable } = modelledBlueprint(sources, launch);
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
