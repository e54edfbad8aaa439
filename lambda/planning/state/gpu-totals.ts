import type { Settings } from '../../config/settings.js';
import { ACCELERATOR_LABEL, isAccelerator, publishedAccelerators } from '../../model/accelerators.js';
import type { InstanceType } from '../../model/group.js';
import type { Node } from '../../model/node.js';
import { amountOf } from '../../model/resources.js';
import type { ClusterState } from './cluster-state.js';
import type { GroupView } from './groups.js';
import type { NodeView } from './nodes.js';
import { acceleratorCountOf, launchedType } from './templates/modelled-node.js';

/** The resources that count whole accelerators, or the replicas of shared ones, as in Cluster Autoscaler. */
const WHOLE_ACCELERATOR = /\/(gpu|gaudi|xe|directx|neuron)$/;

/** The instance type counts too, since a node has its GPUs before any plugin or driver offers them. */
function gpusOf(gpuType: string, node: Node, label: string | undefined, type: InstanceType | undefined): number {
  if (label !== gpuType) {
    const published = isAccelerator(gpuType) ? publishedAccelerators(node, gpuType) : 0;
    return Math.max(amountOf(node.allocatable, gpuType), type ? amountOf(type.accelerators, gpuType) : published);
  }
  const advertised = Object.entries(node.allocatable).flatMap(([name, amount]) =>
    WHOLE_ACCELERATOR.test(name) ? amount : [],
  );
  return Math.max(type ? acceleratorCountOf(type) : publishedAccelerators(node), ...advertised);
}

export type GpuLimit = Settings['gpuTotal'][number];

/** How many GPUs of the limit's type the node has. A young one may lack its label yet. */
export function gpusOnNode(
  { type }: GpuLimit,
  { node, instance, groupName = '' }: NodeView,
  cluster: ClusterState,
): number {
  const { group, template } = cluster.groupByName.get(groupName) ?? {};
  const label = node.labels[ACCELERATOR_LABEL] ?? template?.nodeTemplate.labels[ACCELERATOR_LABEL];
  return gpusOf(type, node, label, group?.launch && instance && launchedType(group.launch, instance.typeName));
}

export function gpusOnNextNode({ type }: GpuLimit, { group, template: known, standIn }: GroupView): number {
  const template = known ?? standIn;
  const node = template?.zones[0]?.node;
  if (!template || !node) return 0;
  return gpusOf(
    type,
    node,
    node.labels[ACCELERATOR_LABEL],
    group.launch && launchedType(group.launch, template.nodeTemplate.typeName),
  );
}
