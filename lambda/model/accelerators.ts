import { sumBy } from './collections.js';
import type { Node } from './node.js';
import { amountOf } from './resources.js';

export const ACCELERATOR_LABEL = 'k8s.amazonaws.com/accelerator';

/** Device plugins rename what they share or split: `nvidia.com/gpu.shared`, `nvidia.com/mig-1g.5gb`, `aliyun.com/gpu-mem`. */
const ACCELERATOR = /^(nvidia\.com|amd\.com|habana\.ai)\/|gpu|neuron|fpga|accelerator|directx/i;
/** The VPC CNI's interfaces and addresses, and EFA: any node may have them. */
const NETWORK_PREFIX = 'vpc.amazonaws.com/';

/** Whether the name of a resource or a label speaks of GPUs or the like. */
export function isAccelerator(name: string): boolean {
  return name.includes('/') && ACCELERATOR.test(name);
}

export function isNetworkResource(name: string): boolean {
  return name.startsWith(NETWORK_PREFIX);
}

export function isExtendedResource(name: string): boolean {
  return name.includes('/') && !isNetworkResource(name);
}

/** The resources that device plugins or operators have added to the node, whatever they are. */
export function extendedResources({ allocatable }: Node): string[] {
  return Object.keys(allocatable).filter((name) => isExtendedResource(name) && amountOf(allocatable, name) > 0);
}

/** The extended resources whose names say that they are GPUs or the like. */
export function advertisedAccelerators(node: Node): string[] {
  return extendedResources(node).filter(isAccelerator);
}

const ACCELERATOR_WORD = /gpu|neuron|gaudi|fpga|accelerator/i;
const VENDORS = [/nvidia/i, /\bamd\b/i, /neuron/i, /habana|gaudi/i];
const AUXILIARY_WORD = /\b(net|network|networking|nic|efa|rdma|cpu|memory|compute-domain)\b/i;

/** Whether a DRA driver's name, or a request's text, does: `gpu.nvidia.com`, but not `compute-domain.nvidia.com`. */
export function speaksOfAccelerators(text: string): boolean {
  return ACCELERATOR_WORD.test(text);
}

/** Its devices come beside a node's accelerators, and say nothing of whether those work. */
export function isAuxiliaryDriver(driver: string): boolean {
  return AUXILIARY_WORD.test(driver) && !speaksOfAccelerators(driver);
}

/** Whether the text speaks of accelerators, and names the maker of these resources or none. */
export function mayMeanAccelerators(text: string, resourceNames: readonly string[]): boolean {
  const vendors = VENDORS.filter((vendor) => vendor.test(text));
  const isOfVendor = (name: string): boolean => vendors.length === 0 || vendors.some((vendor) => vendor.test(name));
  return speaksOfAccelerators(text) && resourceNames.some(isOfVendor);
}

/** How many accelerators the node's DRA drivers publish: of any kind, or of that which a plugin would offer as this resource. */
export function publishedAccelerators({ slices = [] }: Node, resourceName?: string): number {
  const counts = (driver: string): boolean =>
    resourceName === undefined ? speaksOfAccelerators(driver) : mayMeanAccelerators(driver, [resourceName]);
  return sumBy(slices, ({ driver, devices }) => (counts(driver) ? devices.length : 0));
}
