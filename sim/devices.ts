import type { SimGroup, SimInstance } from './account/types.js';
import { GPU_DRIVER } from './cluster/device-requests.js';
import type { Device, ResourceSliceObject } from './cluster/objects.js';

export const GPU_PRODUCT = 'Tesla T4';

/** What the group's DRA driver publishes for a node. As with NVIDIA's, a device has less memory than EC2 says. */
export function resourceSlice(
  nodeName: string,
  instance: Pick<SimInstance, 'id' | 'type'>,
  group: Pick<SimGroup, 'spec'>,
): ResourceSliceObject {
  const { driver = GPU_DRIVER, productName = GPU_PRODUCT } = group.spec.devices ?? {};
  const devices = Array.from({ length: instance.type.gpus }, (_, index): Device => ({
    name: `gpu-${index}`,
    attributes: {
      uuid: { string: `GPU-${instance.id}-${index}` },
      productName: { string: productName },
      type: { string: 'gpu' },
    },
    capacity: { memory: { value: '15Gi' } },
  }));
  return {
    apiVersion: 'resource.k8s.io/v1',
    kind: 'ResourceSlice',
    metadata: { name: `${nodeName}-${driver}` },
    spec: { driver, nodeName, pool: { name: nodeName, generation: 1, resourceSliceCount: 1 }, devices },
  };
}
