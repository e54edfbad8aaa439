import { HOUR_MS, MINUTE_MS } from '../../lambda/model/time.js';
import type { GroupSpec } from '../account/types.js';
import { RESOURCE_GROUP } from '../cluster/device-requests.js';
import { isDeployment, type Workload } from '../cluster/workload.js';
import { GPU_PRODUCT } from '../devices.js';
import { Random } from '../random.js';
import type { World } from '../world.js';
import { TEMPLATE_TAG } from './set-up.js';
import { strikeWorkload } from './workload-troubles.js';

const DEVICES_CHANCE = 1 / 6;
const GROUP = 'gpu';
const GPU_TAINT = 'nvidia.com/gpu';

export function hasDevices(seed: number): boolean {
  return new Random(seed, 'has devices').chance(DEVICES_CHANCE);
}

function randomGroup(random: Random): GroupSpec {
  const minSize = random.pick([0, 0, 0, 1]);
  return {
    name: GROUP,
    instanceType: random.pick(['g4dn.xlarge', 'g4dn.12xlarge']),
    minSize,
    maxSize: random.integer(4, 8),
    desiredCapacity: minSize + random.pick([0, 0, 1, 2]),
    isSpot: random.chance(0.25),
    initialAgeMs: 24 * HOUR_MS - random.integer(0, 30) * MINUTE_MS,
    devices: { startSeconds: random.pick([5, 40, 110]) },
    tags: {
      ...(random.chance(0.7) && { [`${TEMPLATE_TAG}/taint/${GPU_TAINT}`]: 'true:NoSchedule' }),
      ...(random.chance(0.5) && { [`${TEMPLATE_TAG}/label/k8s.amazonaws.com/accelerator`]: 'nvidia-tesla-t4' }),
    },
  };
}

/** A workload that states its replicas is never resized. */
function randomWorkloads(random: Random): Workload[] {
  const unusual: Workload[] = [
    { name: 'gpu-pair', devices: { count: 2, productName: GPU_PRODUCT } },
    { name: 'gpu-job', kind: 'Job', runSeconds: random.integer(30, 400), devices: {} },
    { name: 'gpu-store', kind: 'StatefulSet', graceSeconds: 90, shutdownSeconds: Infinity, devices: {} },
    { name: 'gpu-single', replicas: 1, devices: {} },
    { name: 'gpu-named', replicas: 1, shutdownSeconds: random.pick([2, 30]), devices: { isShared: true } },
    { name: 'gpu-sharing', cpu: random.pick([0.3, 1.5]), devices: { isShared: true } },
    { name: 'gpu-binding', devices: { bindSeconds: random.pick([3, 40, 150]) } },
    { name: 'gpu-expendable', priority: -100, devices: {} },
    { name: 'gpu-unmet', devices: { productName: 'NVIDIA H100' } },
  ];
  return [{ name: 'gpu-serving', devices: {} }, ...unusual.filter(() => random.chance(0.25))].map((workload) => ({
    cpu: 0.5,
    tolerations: [{ key: GPU_TAINT, operator: 'Exists' }],
    readySeconds: random.pick([0, 20, 90]),
    ...workload,
  }));
}

/** A GPU group with a DRA driver, workloads that claim its devices, and what goes wrong with those. */
export class DeviceLoad {
  private readonly workloads: readonly Workload[];

  constructor(
    private readonly world: World,
    private readonly random: Random,
  ) {
    const group = randomGroup(random);
    this.workloads = randomWorkloads(random);
    world.trace.note(`SET-UP ${JSON.stringify({ group, workloads: this.workloads })}`);
    world.addGroup(group);
    for (const workload of this.workloads) {
      world.apply({ ...workload, replicas: 0 });
      this.resize(workload);
    }
  }

  shift(): void {
    const { world, random } = this;
    const workload = random.pick(this.workloads);
    if (workload === undefined) return;
    if (isDeployment(workload) && random.chance(0.15)) strikeWorkload({ world, random, workload });
    else this.resize(workload);
  }

  strike(forAWhile: (end: () => void) => void): void {
    const { world, random } = this;
    const { drivers } = world.machines;
    const mishap = random.pick(['driver restart', 'driver restart', 'broken driver', 'old RBAC']);
    world.trace.note(`MISHAP ${mishap}`);
    if (mishap === 'driver restart') {
      const slice = random.pick(world.cluster.store.resourceslices.all());
      if (slice) drivers.restart(slice.spec.nodeName, random.integer(10, 200));
    } else if (mishap === 'broken driver') {
      drivers.setBroken(GROUP, true);
      forAWhile(() => drivers.setBroken(GROUP, false));
    } else {
      world.cluster.api.forbiddenGroups.add(RESOURCE_GROUP);
      forAWhile(() => world.cluster.api.forbiddenGroups.delete(RESOURCE_GROUP));
    }
  }

  private resize({ name, replicas = this.random.pick([0, 0, 1, 2, 3, 5]) }: Workload): void {
    this.world.trace.note(`LOAD ${name} x${replicas}`);
    this.world.scale(name, replicas);
  }
}
