import type { Random } from '../../sim/random.js';
import { CREATED_AT, type RawObject, ZONE } from '../support/objects.js';
import { ZONES } from './random-constraints.js';

export const GPU = 'gpu.example.com';
export const NIC = 'nic.example.com';
/** A node has at most one slice of these, so the scheduler tries them in a fixed order. */
export const FPGA = 'fpga.example.com';
export const NUMA = 'topology.example.com/numa';

const TAINTS = [
  { key: 'example.com/health', value: 'hot', effect: 'NoSchedule' },
  { key: 'example.com/health', value: 'bad', effect: 'NoExecute' },
  { key: 'example.com/repair', effect: 'NoSchedule' },
] as const;

/** The nodes that reach a slice. */
export interface Reach {
  nodeName?: string;
  nodeSelector?: object;
  allNodes?: true;
}

export interface PublishedDevice {
  driver: string;
  pool: string;
  device: string;
  reach: Reach;
}

export function resourceObject(kind: string, metadata: RawObject['metadata'], body: object): RawObject {
  const apiVersion = `resource.k8s.io/${kind === 'DeviceTaintRule' ? 'v1alpha3' : 'v1'}`;
  return { apiVersion, kind, metadata: { creationTimestamp: CREATED_AT, ...metadata }, ...body };
}

export function upTo<Item>(count: number, create: (index: number) => Item): Item[] {
  return Array.from({ length: count }, (_, index) => create(index));
}

function randomProperties(random: Random, driver: string) {
  // Devices of one attribute name and two types never match.
  const numa = random.chance(0.9) && { [NUMA]: random.pick([{ int: 0 }, { int: 0 }, { int: 1 }, { string: '0' }]) };
  if (driver === NIC) return { attributes: { ...numa, rdma: { bool: random.chance(0.6) } } };
  if (driver === FPGA) {
    const image = random.chance(0.85) && { image: { string: random.pick(['1.2.0', '1.2.0', '2.0.0', 'latest']) } };
    return { attributes: { ...numa, ...image, slots: { int: random.pick([0, 1, 2, 2, 4, 4]) } } };
  }
  const attributes = {
    ...numa,
    // A name in the driver's own domain may be written either way.
    [random.pick(['model', `${GPU}/model`])]: { string: random.pick(['Tesla T4', 'NVIDIA A100', 'NVIDIA H100']) },
    cores: { int: random.pick([40, 108, 132]) },
    firmware: { version: random.pick(['1.9.0', '1.10.0', '2.0.0-rc.1', '2.0.0', '2.0.0+build.5']) },
    ...(random.chance(0.5) && { ecc: { bool: random.chance(0.7) } }),
  };
  return { attributes, capacity: { memory: { value: random.pick(['16Gi', '40G', '40Gi', '40960Mi', '80Gi']) } } };
}

/** Makes up pools of devices and the rules that taint them. */
export class RandomSlices {
  readonly objects: RawObject[] = [];
  /** Those of each pool's newest generation. */
  readonly devices: PublishedDevice[] = [];

  constructor(private readonly random: Random) {}

  addNodePools(nodeName: string): void {
    const { random } = this;
    if (random.chance(0.85)) this.addPool(GPU, nodeName, () => ({ nodeName }), random.pick([1, 1, 2, 3]));
    if (random.chance(0.6)) this.addPool(NIC, nodeName, () => ({ nodeName }), 1);
    if (random.chance(0.5)) this.addPool(FPGA, nodeName, () => ({ nodeName }), 1);
  }

  addNetworkPools(): void {
    const { random } = this;
    const inZone = () => {
      const matchExpressions = [{ key: ZONE, operator: random.pick(['In', 'NotIn']), values: [random.pick(ZONES)] }];
      return { nodeSelector: { nodeSelectorTerms: [{ matchExpressions }] } };
    };
    const zone = inZone();
    // A pool whose slices or generations reach different nodes looks different from each node.
    if (random.chance(0.7)) this.addPool(NIC, 'zonal', random.chance(0.25) ? inZone : () => zone, random.pick([1, 2]));
    if (random.chance(0.5)) this.addPool(NIC, 'fabric/all', () => ({ allNodes: true }), 1);
  }

  /** Two slices of one pool that name the same device. */
  addInvalidPool(nodeName: string): void {
    const pool = { name: nodeName, generation: 1, resourceSliceCount: 2 };
    this.addSlice(GPU, pool, { nodeName }, ['d0', 'd1']);
    this.addSlice(GPU, pool, { nodeName }, ['d1', 'd2']);
  }

  addTaintRule(name: string): void {
    const { random } = this;
    const { driver, pool, device } = random.pick(this.devices)!;
    const deviceSelector = random.pick([
      { driver: random.pick([NIC, FPGA]) },
      { pool },
      { device },
      { driver, pool },
      { driver, pool, device },
    ]);
    const spec = { deviceSelector, taint: random.pick(TAINTS) };
    this.objects.push(resourceObject('DeviceTaintRule', { name }, { spec }));
  }

  private addPool(driver: string, name: string, reachOf: () => Reach, sliceCount: number): void {
    const { random } = this;
    const generation = random.pick([2, 10]);
    if (random.chance(0.25)) {
      const outdated = { name, generation: generation - 1, resourceSliceCount: 1 };
      this.addSlice(driver, outdated, reachOf(), ['d0', 'old-0', 'old-1']);
    }
    const pool = { name, generation, resourceSliceCount: sliceCount + (random.chance(0.03) ? 1 : 0) };
    // The scheduler tries every order of the devices before it gives up, so pools are small.
    const maxSize = Math.floor((driver === GPU ? 6 : 3) / sliceCount);
    let count = 0;
    for (let index = 0; index < sliceCount; index++) {
      const reach = reachOf();
      const names = upTo(random.integer(Math.ceil(maxSize / 3), maxSize), () => `d${count++}`);
      this.addSlice(driver, pool, reach, names);
      this.devices.push(...names.map((device) => ({ driver, pool: name, device, reach })));
    }
  }

  private addSlice(driver: string, pool: object, reach: Reach, deviceNames: string[]): void {
    const { random } = this;
    const devices = deviceNames.map((name) => ({
      name,
      ...randomProperties(random, driver),
      taints: random.chance(0.15) ? TAINTS.filter(() => random.chance(0.45)) : undefined,
    }));
    const spec = { driver, pool, ...reach, devices };
    this.objects.push(resourceObject('ResourceSlice', { name: `slice-${this.objects.length}` }, { spec }));
  }
}
