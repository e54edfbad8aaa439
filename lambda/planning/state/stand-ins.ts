import { minBy } from '../../model/collections.js';
import { typesOf, type InstanceType } from '../../model/group.js';
import { MIB } from '../../model/resources.js';
import { parseGroupTags } from '../../policy/group-tags.js';
import { isScalable, type GroupInput, type GroupView, type ScalableGroup } from './groups.js';
import { buildTemplate } from './templates/group-template.js';

/** A group that grows while EC2 describes no type still has a template that shows one. */
function typeShownBy({ template: { nodeTemplate, cores, memoryBytes } }: ScalableGroup): InstanceType {
  return {
    name: nodeTemplate.typeName,
    vcpus: cores,
    memoryMib: memoryBytes / MIB,
    architecture: nodeTemplate.labels['kubernetes.io/arch'] === 'arm64' ? 'arm64' : 'amd64',
    accelerators: {},
    networkInterfaces: 0,
    addressesPerInterface: 0,
  };
}

/**
 * A group with no template may still have nodes on their way. They are taken to have what its tags declare, and the size
 * of their instance type, or else of the largest next node of any group. A guess that is too kind makes pods wait until
 * the node registers, whereas no guess would buy their room twice.
 */
export function withStandIn(view: GroupView, groups: readonly GroupView[], input: GroupInput): GroupView {
  const { group, counts, booting, lost } = view;
  if (view.template || counts.unregistered + counts.longUnregistered === 0) return view;
  const [instance] = [...booting, ...lost];
  const shown = groups.filter(isScalable).map(typeShownBy);
  const type =
    [...groups.flatMap((each) => typesOf(each.group)), ...shown].find(({ name }) => name === instance?.typeName) ??
    minBy(shown, ({ vcpus }) => -vcpus);
  if (!type) return view;
  const launch = { key: '', options: [{ type, weight: 1 }], isSpot: false };
  return { ...view, standIn: buildTemplate({ ...group, launch }, parseGroupTags(group.tags), [], input).template };
}
