import { createHash } from 'node:crypto';
import { GPU_FLEET, GPUS_PER_NODE, placeOf } from './workload-account.js';
import {
  deployment,
  metadata,
  nodeNameOf,
  podOf,
  type Deployment,
  type Fields,
  type RawObject,
} from './workload-objects.js';

export const DRIVER = 'gpu.nvidia.com';
export const PCIE_ROOT = 'resource.kubernetes.io/pcieRoot';
const API_VERSION = 'resource.k8s.io/v1';
/** What a pod calls its claim. */
const CLAIM = 'gpus';

interface Product {
  readonly name: string;
  readonly architecture: string;
  readonly computeCapability: string;
  readonly memory: string;
}

const PRODUCTS: Readonly<Record<string, Product>> = {
  'p5.48xlarge': { name: 'H100 80GB HBM3', architecture: 'Hopper', computeCapability: '9.0.0', memory: '81559Mi' },
  'p4d.24xlarge': { name: 'A100-SXM4-40GB', architecture: 'Ampere', computeCapability: '8.0.0', memory: '40Gi' },
  'g5.48xlarge': { name: 'A10G', architecture: 'Ampere', computeCapability: '8.6.0', memory: '23028Mi' },
};

export const GPU_CLASS: RawObject = {
  apiVersion: API_VERSION,
  kind: 'DeviceClass',
  metadata: metadata(DRIVER),
  spec: {
    selectors: [
      { cel: { expression: `device.driver == '${DRIVER}' && device.attributes['${DRIVER}'].type == 'gpu'` } },
    ],
  },
};

function uuidOf(nodeIndex: number, gpuIndex: number): string {
  const digits = createHash('sha256').update(`${nodeIndex}/${gpuIndex}`).digest('hex');
  return digits.replace(/^(.{8})(.{4})(.{4})(.{4})(.{12}).*/, 'GPU-$1-$2-$3-$4-$5');
}

/** Two GPUs share each PCIe root. */
function gpuOf(product: Product, nodeIndex: number, gpuIndex: number): Fields {
  const bus = `0000:${Math.floor(gpuIndex / 2) + 1}0`;
  return {
    name: `gpu-${gpuIndex}`,
    attributes: {
      architecture: { string: product.architecture },
      brand: { string: 'Nvidia' },
      cudaComputeCapability: { version: product.computeCapability },
      cudaDriverVersion: { version: '13.0.0' },
      driverVersion: { version: '580.95.5' },
      pcieBusID: { string: `${bus}:1${gpuIndex % 2}.0` },
      productName: { string: `NVIDIA ${product.name}` },
      [PCIE_ROOT]: { string: `pci${bus}` },
      type: { string: 'gpu' },
      uuid: { string: uuidOf(nodeIndex, gpuIndex) },
    },
    capacity: { memory: { value: product.memory } },
  };
}

/** As NVIDIA's driver publishes a node's GPUs. */
export function sliceAt(nodeIndex: number): RawObject {
  const nodeName = nodeNameOf(nodeIndex);
  const product = PRODUCTS[placeOf(nodeIndex, GPU_FLEET).typeName];
  if (!product) throw new RangeError(`${nodeName} has no GPUs.`);
  const owner = { apiVersion: 'v1', kind: 'Node', name: nodeName, uid: `uid-${nodeName}`, controller: true };
  return {
    apiVersion: API_VERSION,
    kind: 'ResourceSlice',
    metadata: metadata(`${nodeName}-${DRIVER}`, { ownerReferences: [owner] }),
    spec: {
      driver: DRIVER,
      nodeName,
      pool: { name: nodeName, generation: 1, resourceSliceCount: 1 },
      devices: Array.from({ length: GPUS_PER_NODE }, (_, gpuIndex) => gpuOf(product, nodeIndex, gpuIndex)),
    },
  };
}

/** A Deployment whose pods each get a claim for `devices`, from a template of the same name. */
export interface GpuDeployment extends Deployment {
  readonly devices: Fields;
}

export function gpuDeployment(name: string, cpu: string, devices: Fields): GpuDeployment {
  const resourceClaims = [{ name: CLAIM, resourceClaimTemplateName: name }];
  return { ...deployment(name, cpu, { resourceClaims }, '16Gi'), devices };
}

export function claimTemplateOf({ name, devices }: GpuDeployment): RawObject {
  return {
    apiVersion: API_VERSION,
    kind: 'ResourceClaimTemplate',
    metadata: metadata(name, { namespace: 'default' }),
    spec: { spec: { devices } },
  };
}

export interface Placement {
  readonly nodeName: string;
  readonly gpuIndexes: readonly number[];
}

function allocationOf({ nodeName, gpuIndexes }: Placement): Fields {
  const matchFields = [{ key: 'metadata.name', operator: 'In', values: [nodeName] }];
  const results = gpuIndexes.map((index) => ({
    request: 'gpu',
    driver: DRIVER,
    pool: nodeName,
    device: `gpu-${index}`,
  }));
  return { devices: { results }, nodeSelector: { nodeSelectorTerms: [{ matchFields }] } };
}

/** The pod, and the claim that was generated for it. Without a placement the pod is pending. */
export function podWithClaim(app: GpuDeployment, replica: number, placement?: Placement): RawObject[] {
  const pod = podOf(app, replica, placement?.nodeName);
  const { name, uid } = pod.metadata;
  const resourceClaimName = `${name}-${CLAIM}`;
  const claim = {
    apiVersion: API_VERSION,
    kind: 'ResourceClaim',
    metadata: metadata(resourceClaimName, {
      namespace: 'default',
      annotations: { 'resource.kubernetes.io/pod-claim-name': CLAIM },
      ownerReferences: [{ apiVersion: 'v1', kind: 'Pod', name, uid, controller: true }],
    }),
    spec: { devices: app.devices },
    status: placement ? { allocation: allocationOf(placement), reservedFor: [{ resource: 'pods', name, uid }] } : {},
  };
  const resourceClaimStatuses = [{ name: CLAIM, resourceClaimName }];
  return [{ ...pod, status: { ...(pod.status as Fields), resourceClaimStatuses } }, claim];
}
