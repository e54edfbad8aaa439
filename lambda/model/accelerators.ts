import type { Node } from './node.js';
import { amountOf, type Resources } from './resources.js';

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

const ACCELERATOR_WORD = /gpu|neuron|gaudi|habana|fpga|accelerator/i;
const VENDORS = [/nvidia/i, /\bamd\b/i, /neuron|trainium|inferentia/i, /habana|gaudi/i];

/** `gpu.nvidia.com` is one. `compute-domain.nvidia.com` and `dra.net` are not. */
export function isAcceleratorDriver(driver: string): boolean {
  return ACCELERATOR_WORD.test(driver);
}

/** How many accelerators the node's DRA drivers publish. */
export function publishedAccelerators({ slices = [] }: Node): number {
  return slices.reduce((count, { driver, devices }) => count + (isAcceleratorDriver(driver) ? devices.length : 0), 0);
}

/** Whether the text may speak of an instance type's accelerators, or without those of any. It may name no maker. */
export function mayMeanAccelerators(text: string, accelerators?: Resources): boolean {
  const vendors = VENDORS.filter((vendor) => vendor.test(text));
  if (!accelerators) return vendors.length > 0 || ACCELERATOR_WORD.test(text);
  const names = Object.keys(accelerators);
  if (vendors.length === 0) return names.length > 0 && ACCELERATOR_WORD.test(text);
  return vendors.some((vendor) => names.some((name) => vendor.test(name)));
}
