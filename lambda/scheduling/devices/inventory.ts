import { currentPools, isCompletePool, type Device, type ResourceSlice } from '../../model/devices.js';

/** How many allocations hold a device. Every node that reaches the device shares the one counter. */
export interface Usage {
  count: number;
}

export interface Slot {
  readonly device: Device;
  readonly slice: ResourceSlice;
  readonly usage: Usage;
}

/** The devices that one node can reach. */
export interface Inventory {
  readonly slots: readonly Slot[];
  /** What is wrong with one of its pools, in words. It fails a request for all devices. */
  readonly poolProblem?: string;
  /** Whether that problem fails every other request too. */
  readonly failsEveryRequest?: boolean;
}

export const NO_INVENTORY: Inventory = { slots: [] };

const MAX_EXACT_BITS = 53;

/** Up to 1.34 the scheduler allocates from an incomplete pool, and gives up on a pod when it meets an invalid one. */
const FIRST_TO_SKIP_BROKEN_POOLS = 35;

export function inventoryOf(
  slices: readonly ResourceSlice[],
  usageOf: (device: Device) => Usage,
  minorVersion = 0,
): Inventory {
  const skipsBrokenPools = minorVersion >= FIRST_TO_SKIP_BROKEN_POOLS;
  const slots: Slot[] = [];
  let invalid: string | undefined;
  let incomplete: string | undefined;
  for (const pool of currentPools(slices)) {
    const start = slots.length;
    const names = new Set<string>();
    for (const slice of pool) {
      for (const device of slice.devices) {
        slots.push({ device, slice, usage: usageOf(device) });
        names.add(device.name);
      }
    }
    const isValid = names.size === slots.length - start;
    if (isValid && isCompletePool(pool)) continue;
    const subject = `the pool ${pool[0]?.pool ?? ''} of ${pool[0]?.driver ?? ''}`;
    if (isValid) incomplete = `${subject} lacks some of its slices`;
    else invalid = `${subject} lists a device twice`;
    if (skipsBrokenPools) slots.length = start;
  }
  return { slots, poolProblem: invalid ?? incomplete, failsEveryRequest: invalid !== undefined && !skipsBrokenPools };
}

/** A bit for each device that is in use. Undefined if there is no device, or a number cannot hold them all. */
export function usageMaskOf({ slots }: Inventory): number | undefined {
  if (slots.length === 0 || slots.length > MAX_EXACT_BITS) return undefined;
  let mask = 0;
  for (const { usage } of slots) mask = 2 * mask + Math.min(usage.count, 1);
  return mask;
}
