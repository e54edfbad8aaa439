import type { Settings } from '../../config/settings.js';
import { amountOf, type Resources } from '../../model/resources.js';
import { parseGroupTags } from '../../policy/group-tags.js';
import type { ScalableGroup } from '../state/groups.js';

const IGNORED_LABELS = new Set([
  'kubernetes.io/hostname',
  'topology.kubernetes.io/zone',
  'topology.kubernetes.io/region',
  'failure-domain.beta.kubernetes.io/zone',
  'failure-domain.beta.kubernetes.io/region',
  'beta.kubernetes.io/fluentd-ds-ready',
  'kops.k8s.io/instancegroup',
  'alpha.eksctl.io/instance-id',
  'alpha.eksctl.io/nodegroup-name',
  'eks.amazonaws.com/nodegroup',
  'eks.amazonaws.com/sourceLaunchTemplateId',
  'eks.amazonaws.com/sourceLaunchTemplateVersion',
  'k8s.amazonaws.com/eniConfig',
  'lifecycle',
  'topology.ebs.csi.aws.com/zone',
  'topology.k8s.aws/zone-id',
]);

function areClose(a: Resources, b: Resources, ratioOf: (name: string) => number): boolean {
  return Object.keys({ ...a, ...b }).every((name) => {
    const [first, second] = [amountOf(a, name), amountOf(b, name)];
    return Math.abs(first - second) <= ratioOf(name) * Math.max(first, second);
  });
}

function freeResources({ template }: ScalableGroup): Resources {
  return template.zones[0]?.free ?? {};
}

function haveLikeResources(a: ScalableGroup, b: ScalableGroup, settings: Settings): boolean {
  const [first, second] = [a.template.nodeTemplate, b.template.nodeTemplate];
  return (
    areClose(first.capacity, second.capacity, (name) => (name === 'memory' ? settings.memoryDifferenceRatio : 0)) &&
    areClose(first.allocatable, second.allocatable, () => settings.maxAllocatableDifferenceRatio) &&
    areClose(freeResources(a), freeResources(b), () => settings.maxFreeDifferenceRatio)
  );
}

export function areSimilar(a: ScalableGroup, b: ScalableGroup, settings: Settings): boolean {
  const [first, second] = [a.template.nodeTemplate, b.template.nodeTemplate];
  const isEqual = (key: string): boolean => first.labels[key] === second.labels[key];
  if (settings.balancingLabels.length > 0)
    return settings.balancingLabels.every((key) => key in first.labels && isEqual(key));

  const keys = Object.keys({ ...first.labels, ...second.labels }).filter(
    (key) => !IGNORED_LABELS.has(key) && !settings.balancingIgnoreLabels.includes(key),
  );
  if ((a.template.source === 'model') === (b.template.source === 'model')) {
    return keys.every(isEqual) && haveLikeResources(a, b, settings);
  }
  // A model is only an estimate of a real node, so it is compared on its type, its tags and the labels both have.
  const tagged = parseGroupTags((a.template.source === 'model' ? a : b).group.tags).labels;
  const isKnown = (key: string): boolean => key in tagged || (key in first.labels && key in second.labels);
  return first.typeName === second.typeName && keys.filter(isKnown).every(isEqual);
}
