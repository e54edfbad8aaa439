import type { Cluster } from '../../model/cluster.js';
import { getOrAdd, once } from '../../model/collections.js';
import type { Device, DeviceRequest } from '../../model/devices.js';
import type { DeviceClasses } from './classes.js';

const DEVICES_PER_WORK = 2;

/** What a list of selectors meets among all of the cluster's devices, whether they are free or not. */
export interface Encounters {
  readonly selected: readonly Device[];
  /** The devices on which one of the selectors fails. */
  readonly failing: readonly Device[];
  /** Something that Ebbtide cannot judge, in words. */
  readonly unmodelled: string | undefined;
}

interface Surveyed extends Encounters {
  /** By one more selector. */
  readonly narrower: Map<string, Surveyed>;
}

function devicesIn({ nodes, devices }: Cluster): Device[] {
  const slices = [...nodes.flatMap((node) => node.slices ?? []), ...(devices?.networkSlices ?? [])];
  return slices.flatMap((slice) => slice.devices);
}

/** Tries selectors on every device. Requests that begin with the same selectors, as those of one class do, share that work. */
export class DeviceSurvey {
  private readonly all: () => Surveyed;

  constructor(
    cluster: Cluster,
    private readonly classes: DeviceClasses,
  ) {
    this.all = once(() => ({ selected: devicesIn(cluster), failing: [], unmodelled: undefined, narrower: new Map() }));
  }

  of(request: DeviceRequest): Encounters {
    return this.classes
      .expressionsOf(request)
      .reduce(
        (wider, expression) => getOrAdd(wider.narrower, expression, () => this.narrow(wider, expression)),
        this.all(),
      );
  }

  /** Also names a selected device that is not modelled. A selector may fail on one only for that reason. */
  unmodelledBy(request: DeviceRequest): string | undefined {
    const { selected, failing, unmodelled } = this.of(request);
    const isUnmodelled = (device: Device): boolean => device.unmodelled !== undefined;
    return unmodelled ?? (selected.find(isUnmodelled) ?? failing.find(isUnmodelled))?.unmodelled;
  }

  private narrow(wider: Surveyed, expression: string): Surveyed {
    const selected: Device[] = [];
    const failing = [...wider.failing];
    let { unmodelled } = wider;
    this.classes.meter.work += Math.ceil(wider.selected.length / DEVICES_PER_WORK);
    for (const device of wider.selected) {
      if (unmodelled !== undefined) break;
      const result = this.classes.matches(expression, device);
      if (result === true) selected.push(device);
      else if (result === false) continue;
      else if (result.kind === 'error') failing.push(device);
      else unmodelled = result.message;
    }
    return { selected, failing, unmodelled, narrower: new Map() };
  }
}
