import type { FactSource } from '../../model/plan.js';
import type { Pod } from '../../model/pod.js';
import { amountOf } from '../../model/resources.js';
import { labelOf, matchesSelector, type Labels, type NodeSelectorTerm, type Selector } from '../../model/selector.js';
import { OS_LABEL, TEMPLATE_TAG_PREFIX } from '../../model/well-known.js';
import { describeAmount } from '../../scheduling/filters/wording.js';
import { findUntoleratedTaint } from '../../scheduling/node-matching.js';
import { isAccelerator } from '../../model/accelerators.js';
import type { ScalableGroup } from '../state/groups.js';
import type { PlanState } from '../state/plan-state.js';
import { sourceOf, type FactKind } from '../state/templates/evidence.js';
import type { ZonalTemplate } from '../state/templates/group-template.js';

/** A pod that a group's next node has refused. */
interface Refused {
  readonly pod: Pod;
  readonly group: ScalableGroup;
  readonly template: ZonalTemplate;
}

function factSource({ group }: Refused, kind: FactKind, key: string): FactSource | undefined {
  return sourceOf(group.template.nodeTemplate.evidence, kind, key);
}

/** The labels with which the node would meet the selector. Undefined if one that it surely has is in the way. */
function labelsToMeet(selector: Selector, refused: Refused): Labels | undefined {
  const { labels } = refused.template.node;
  const isOpen = (key: string): boolean =>
    labelOf(labels, key) === undefined || (key === OS_LABEL && factSource(refused, 'labels', key) === 'guess');
  const added = Object.fromEntries(
    selector
      .filter((each) => isOpen(each.key) && !matchesSelector([each], labels))
      .map(({ key, values: [value = 'true'] }) => [key, value]),
  );
  return matchesSelector(selector, { ...labels, ...added }) ? added : undefined;
}

/** Each entry of `demands` must be met, by any one of its terms. */
function labelTags(demands: readonly (readonly NodeSelectorTerm[])[], refused: Refused): string[] {
  const added = demands.map((terms) =>
    terms
      .filter(({ fields }) => fields.length === 0)
      .map(({ labels }) => labelsToMeet(labels, refused))
      .filter((labels) => labels !== undefined)
      .sort((a, b) => Object.keys(a).length - Object.keys(b).length)
      .at(0),
  );
  if (added.includes(undefined)) return [];
  return added.flatMap((labels = {}) => Object.entries(labels)).map(([key, value]) => `label/${key}=${value}`);
}

function labelDemandsOf({ simulation }: PlanState, pod: Pod): (readonly NodeSelectorTerm[])[] {
  const { nodeSelector, nodeAffinity } = pod.needs;
  const labels: Selector = Object.entries(nodeSelector).map(([key, value]) => ({
    key,
    operator: 'In',
    values: [value],
  }));
  const ofVolumes = simulation.boundVolumesOf(pod).map(({ volume }) => volume.nodeAffinity);
  return [[{ labels, fields: [] }], nodeAffinity, ...ofVolumes].filter((terms) => terms !== undefined);
}

/** No tag helps with an amount that was measured, or with hardware that the type lacks. */
function resourceTags(refused: Refused): string[] {
  const { pod, group, template } = refused;
  const hasAccelerators =
    group.group.launch?.options.every(({ type }) => Object.keys(type.accelerators).length > 0) ?? true;
  const isOpen = (name: string): boolean =>
    !['cpu', 'memory'].includes(name) &&
    (hasAccelerators || !isAccelerator(name)) &&
    !['nodes', 'memory'].includes(factSource(refused, 'allocatable', name) ?? '');
  const lacking = Object.entries(pod.needs.requests).filter(([name, amount]) => amount > amountOf(template.free, name));
  return lacking.every(([name]) => isOpen(name))
    ? lacking.map(([name, amount]) => `resources/${name}=${describeAmount(name, amount)}`)
    : [];
}

function taintRemedy(refused: Refused): string | undefined {
  const { key = '' } = findUntoleratedTaint(refused.pod.needs.tolerations, refused.template.node) ?? {};
  const startup = `If the group's nodes lose the taint as they start, set --startup-taint=${key}.`;
  return factSource(refused, 'taints', key) === 'tag'
    ? `${startup} If they never have it, remove the tag ${TEMPLATE_TAG_PREFIX}taint/${key}.`
    : startup;
}

/** How to tell Ebbtide of what the pod lacks, in case the group's nodes do have it. */
export function tagRemedy(state: PlanState, reason: string, refused: Refused): string | undefined {
  if (reason === 'UntoleratedTaint') return taintRemedy(refused);
  const isForLabels = reason === 'NodeAffinity' || reason === 'VolumeNodeAffinity';
  const tags = isForLabels
    ? labelTags(labelDemandsOf(state, refused.pod), refused)
    : reason === 'InsufficientResources'
      ? resourceTags(refused)
      : [];
  if (tags.length === 0) return undefined;
  const stale = tags.find((tag) =>
    Object.entries(refused.group.group.tags).some((pair) => pair.join('=') === TEMPLATE_TAG_PREFIX + tag),
  );
  if (stale)
    return `The group is tagged ${TEMPLATE_TAG_PREFIX}${stale}, but its nodes came without that. Check its user data.`;
  const named = [...new Set(tags)].map((tag) => TEMPLATE_TAG_PREFIX + tag).join(' and ');
  const amount = isForLabels ? '' : ', or with the larger amount that they have';
  return `If the nodes of ${refused.group.name} do have that, tag the group ${named}${amount}.`;
}
