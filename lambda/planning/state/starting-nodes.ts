import type { Settings } from '../../config/settings.js';
import { filterEntries } from '../../model/collections.js';
import type { ResourceSlice } from '../../model/devices.js';
import type { Node } from '../../model/node.js';
import type { Taint } from '../../model/taint.js';
import { amountOf } from '../../model/resources.js';
import { labelOf } from '../../model/selector.js';
import type { PlanInput } from './input.js';
import { hasRunAgents, type ManagedNode } from './nodes.js';
import { firstTaints, lastingTaints } from './taints.js';
import { publishedDevices } from './templates/device-tables.js';
import { hasTaintKey, sourceOf } from './templates/evidence.js';
import { templateIn, type GroupTemplate } from './templates/group-template.js';
import { ANY_DEVICES, labelName } from './wanted-names.js';

/** The taints that the node came with and that the next node is not to keep. */
function taintsToLose({ node, pods }: ManagedNode, template: Node, settings: Settings): Taint[] {
  return firstTaints(node, pods, settings).filter(({ key }) => !hasTaintKey(template.taints, key));
}

function missingAmounts({ allocatable }: Node, template: Node): Node['allocatable'] {
  return filterEntries(template.allocatable, (name, amount) => amount > 0 && amountOf(allocatable, name) === 0);
}

function missingSlices(node: Node, { slices = [] }: Node): ResourceSlice[] {
  const published = publishedDevices(node);
  return slices.filter(({ driver }) => !published.has(driver));
}

function missingFeatures(node: Node, { features = [] }: Node): string[] {
  return features.filter((name) => !node.features?.includes(name));
}

export interface StartingInput extends PlanInput {
  /** Asked only while a young node lacks something, since it reads every pod. */
  readonly wantedNames: () => ReadonlySet<string>;
}

/**
 * A young node is still starting until it is what its template promises. A label or resource that nothing asks for is not
 * waited for, since drains may need the node's room.
 */
export function awaitingTemplate(
  view: ManagedNode,
  template: GroupTemplate | undefined,
  { wantedNames, settings, nowMs }: StartingInput,
): ManagedNode {
  const { node } = view;
  const mayChange = view.isYoung && ['ready', 'starting'].includes(view.condition) && !node.isCordoned;
  const promised = mayChange ? templateIn({ template }, view.instance.zone)?.node : undefined;
  if (!template || !promised) return view;
  const isWanted = (name: string): boolean => wantedNames().has(name);
  // An agent may set a tagged label in steps.
  const mayTurn = (key: string): boolean =>
    !hasRunAgents(view, nowMs) && sourceOf(template.nodeTemplate.evidence, 'labels', key) === 'tag';
  const awaitedLabels = filterEntries(promised.labels, (key, value) => {
    const actual = labelOf(node.labels, key);
    if (actual === undefined) return isWanted(key) || isWanted(labelName(key, value));
    return actual !== value && mayTurn(key) && isWanted(labelName(key, value));
  });
  if (view.condition === 'starting') return { ...view, awaitedLabels };
  const awaited = [
    ...Object.keys(awaitedLabels).map((key) => `the label ${key}`),
    ...Object.keys(missingAmounts(node, promised))
      .filter(isWanted)
      .map((name) => `the resource ${name}`),
    ...missingSlices(node, promised)
      .filter(() => isWanted(ANY_DEVICES))
      .map(({ driver }) => `the devices of ${driver}`),
    ...missingFeatures(node, promised)
      .filter(isWanted)
      .map((name) => `the feature ${name}`),
    ...taintsToLose(view, promised, settings)
      .filter(({ effect }) => effect !== 'PreferNoSchedule')
      .map(({ key }) => `the taint ${key} to be lifted`),
  ];
  return awaited.length > 0 ? { ...view, condition: 'starting', awaited, awaitedLabels } : view;
}

/** A starting node as it will be. */
export function asStarted(view: ManagedNode, template: Node | undefined, settings: Settings): Node {
  const { node } = view;
  const taints = lastingTaints(node.taints, settings);
  if (!template) return { ...node, taints };
  const lifted = taintsToLose(view, template, settings);
  const coming = missingSlices(node, template);
  const published = (node.slices ?? []).filter((slice) => !coming.some(({ driver }) => driver === slice.driver));
  return {
    ...node,
    labels: { ...template.labels, ...node.labels, ...view.awaitedLabels },
    taints: taints.filter(({ key }) => !hasTaintKey(lifted, key)),
    allocatable: { ...node.allocatable, ...missingAmounts(node, template) },
    attachLimits: { ...template.attachLimits, ...node.attachLimits },
    features: [...(node.features ?? []), ...missingFeatures(node, template)],
    slices: [...published, ...coming],
  };
}
