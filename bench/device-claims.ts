import { DRIVER, PCIE_ROOT } from './device-objects.js';
import type { Fields } from './workload-objects.js';

export interface ClaimShape {
  /** With the alternative that takes least. */
  readonly minGpus: number;
  readonly devices: Fields;
}

const GPU = `device.attributes['${DRIVER}']`;
const H100 = `${GPU}.productName.contains('H100')`;
const A100 = `${GPU}.productName.lowerAscii().matches('^.*a100.*$')`;
const A10G = `${GPU}.productName == 'NVIDIA A10G'`;
const LARGE = `device.capacity['${DRIVER}'].memory.compareTo(quantity('40Gi')) >= 0`;
const NEW_DRIVER = `${GPU}.driverVersion.isGreaterThan(semver('570.0.0'))`;
const LARGE_AMPERE = `cel.bind(gpu, ${GPU}, gpu.architecture == 'Ampere' && gpu.cudaComputeCapability.minor() == 0)`;

function gpus(count: number | 'all', ...expressions: string[]): Fields {
  return {
    deviceClassName: DRIVER,
    ...(count === 'all' ? { allocationMode: 'All' } : { allocationMode: 'ExactCount', count }),
    ...(expressions.length > 0 && { selectors: expressions.map((expression) => ({ cel: { expression } })) }),
  };
}

function exactly(request: Fields, constraints?: readonly Fields[]): Fields {
  return { requests: [{ name: 'gpu', exactly: request }], constraints };
}

function firstAvailable(...alternatives: Fields[]): Fields {
  const named = alternatives.map((request, index) => ({ name: `choice-${index}`, ...request }));
  return { requests: [{ name: 'gpu', firstAvailable: named }] };
}

export function anyGpus(count: number): Fields {
  return exactly(gpus(count));
}

const CLAIM_SHAPES: readonly ClaimShape[] = [
  { minGpus: 1, devices: anyGpus(1) },
  { minGpus: 8, devices: exactly(gpus(8, H100)) },
  { minGpus: 1, devices: exactly(gpus(1, A100)) },
  { minGpus: 8, devices: exactly(gpus('all', A100)) },
  { minGpus: 2, devices: exactly(gpus(2, LARGE), [{ matchAttribute: PCIE_ROOT }]) },
  { minGpus: 4, devices: exactly(gpus(4, H100, NEW_DRIVER)) },
  { minGpus: 8, devices: exactly(gpus(8, NEW_DRIVER), [{ matchAttribute: `${DRIVER}/productName` }]) },
  { minGpus: 8, devices: firstAvailable(gpus(8, H100), gpus(8, A100)) },
  { minGpus: 4, devices: firstAvailable(gpus(4, H100), gpus(8, A10G)) },
  { minGpus: 6, devices: exactly(gpus(6, LARGE_AMPERE)) },
  { minGpus: 8, devices: exactly(gpus(8, A10G)) },
  {
    minGpus: 6,
    devices: {
      requests: [
        { name: 'workers', exactly: gpus(4, LARGE) },
        { name: 'pair', exactly: gpus(2) },
      ],
      constraints: [{ matchAttribute: PCIE_ROOT, requests: ['pair'] }],
    },
  },
];

/** The shapes in turn. */
export function claimShapeAt(index: number): ClaimShape {
  const shape = CLAIM_SHAPES[index % CLAIM_SHAPES.length];
  if (!shape) throw new RangeError(`${index} is no index.`);
  return shape;
}
