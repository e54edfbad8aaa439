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

/** Up to 1.34 the scheduler allocates from an incomplete pool, and gives up on a pod when it meets an invalid one. */
const FIRST_TO_SKIP_BROKEN_POOLS = 35;

export function inventoryOf(
  slices: readonly ResourceSlice[],
  usageOf: (slice: ResourceSlice, device: Device) => Usage,
  minorVersion = 0,
): Inventory {
  const skipsBrokenPools = minorVersion >= FIRST_TO_SKIP_BROKEN_POOLS;
  const slots: Slot[] = [];
  let invalid: string | undefined;
  let incomplete: string | undefined;
  for (const pool of currentPools(slices)) {
    const ofPool = pool.flatMap((slice) =>
      slice.devices.map((device) => ({ device, slice, usage: usageOf(slice, device) })),
    );
    const isValid = new Set(ofPool.map(({ usage }) => usage)).size === ofPool.length;
    const name = (): string => `the pool ${pool[0]?.pool ?? ''} of ${pool[0]?.driver ?? ''}`;
    if (!isValid) invalid = `${name()} lists a device twice`;
    else if (!isCompletePool(pool)) incomplete = `${name()} lacks some of its slices`;
    if (!skipsBrokenPools || (isValid && isCompletePool(pool))) for (const slot of ofPool) slots.push(slot);
  }
  return { slots, poolProblem: invalid ?? incomplete, failsEveryRequest: invalid !== undefined && !skipsBrokenPools };
}
