import type { Cluster } from '../../model/cluster.js';
import { getOrAdd } from '../../model/collections.js';
import { type Device, type DeviceRequest } from '../../model/devices.js';
import type { DeviceClasses } from './classes.js';

const DEVICES_PER_WORK = 4;

/** What a request meets among many devices, whether they are free or not. */
export interface Encounters {
  /** The devices on which one of its selectors fails. */
  readonly failing: ReadonlySet<Device>;
  /** Something that Ebbtide cannot judge, in words. */
  readonly unmodelled: string | undefined;
}

export function devicesIn({ nodes, devices }: Cluster): Device[] {
  const slices = [...nodes.flatMap((node) => node.slices ?? []), ...(devices?.networkSlices ?? [])];
  return slices.flatMap((slice) => slice.devices);
}

/** Tries each distinct selection once on all of the devices. */
export class DeviceSurvey {
  private readonly known = new Map<string, Encounters>();
  private readonly byClass = new Map<string, readonly Device[]>();

  constructor(
    private readonly classes: DeviceClasses,
    private readonly allDevices: () => readonly Device[],
  ) {}

  of(request: DeviceRequest): Encounters {
    return getOrAdd(this.known, JSON.stringify([request.className, request.selectors]), () => {
      const failing = new Set<Device>();
      const devices = this.mayBeOf(request.className);
      this.classes.meter.work += Math.ceil(devices.length / DEVICES_PER_WORK);
      for (const device of devices) {
        const result = this.classes.selects(request, device);
        if (result === false) continue;
        const unmodelled = result !== true && result.kind === 'unmodelled' ? result.message : device.unmodelled;
        if (unmodelled !== undefined) return { failing, unmodelled };
        if (result !== true) failing.add(device);
      }
      return { failing, unmodelled: undefined };
    });
  }

  private mayBeOf(className: string): readonly Device[] {
    return getOrAdd(this.byClass, className, () => {
      const selection = { className, selectors: [] };
      if (!this.classes.get(className)) return [];
      return this.allDevices().filter((device) => this.classes.selects(selection, device) !== false);
    });
  }
}
