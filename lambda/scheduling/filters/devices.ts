import { mayMeanAccelerators, speaksOfAccelerators } from '../../model/accelerators.js';
import { sumBy } from '../../model/collections.js';
import type { Node } from '../../model/node.js';
import { amountOf, type Resources } from '../../model/resources.js';
import { NO_DEVICES, type ClaimUse } from '../devices/catalog.js';
import { isUsableOn } from '../devices/device-state.js';
import { describeAllocatedElsewhere, describeFailure } from '../devices/rejections.js';
import type { CycleState, Filter, Rejection } from './filter.js';

/** NVIDIA's driver can split a GPU into this many devices. */
const MAX_MIG_DEVICES = 7;

/**
 * Whether the pod wants accelerators, and claims no more or others than the instance type has. Nothing is known of its
 * other devices, so requests for those are taken to be met.
 */
function mayBeMetBy(accelerators: Resources, { needs, devices, deviceState }: CycleState, node: Node): boolean {
  const names = Object.keys(accelerators);
  const wanted = deviceState
    .toAllocate(devices, node)
    .flatMap(({ spec }) => spec.requests)
    .map((alternatives) =>
      alternatives.map((request) => {
        const text = deviceState.classes.textOf(request);
        if (!mayMeanAccelerators(text, names)) return speaksOfAccelerators(text) ? Infinity : 0;
        return (request.count === 'all' ? 1 : request.count) / (/\bmig\b/i.test(text) ? MAX_MIG_DEVICES : 1);
      }),
    );
  const isWanted =
    wanted.flat().some((count) => count > 0 && count < Infinity) ||
    names.some((name) => amountOf(needs.requests, name) > 0);
  return isWanted && sumBy(wanted, (counts) => Math.min(...counts)) <= Math.max(...Object.values(accelerators));
}

function allocatedElsewhere({ devices, deviceState }: CycleState, node: Node): ClaimUse | undefined {
  return devices.uses.find((use) => {
    const allocation = deviceState.allocationOf(use);
    return allocation && !isUsableOn(node, allocation);
  });
}

function canAllocate(state: CycleState, node: Node): boolean {
  const { devices, deviceState } = state;
  if (deviceState.freeDevicesOn(node) < devices.leastFree) return false;
  if (Array.isArray(deviceState.search(devices, node))) return true;
  const { unseenAccelerators } = node;
  return unseenAccelerators !== undefined && mayBeMetBy(unseenAccelerators, state, node);
}

function rejectionOf(state: CycleState, node: Node): Rejection {
  const { devices, deviceState } = state;
  if (devices.fault) return devices.fault;
  const use = allocatedElsewhere(state, node);
  const allocation = use && deviceState.allocationOf(use);
  if (use && allocation) return describeAllocatedElsewhere(use, allocation);
  const result = deviceState.search(devices, node);
  if (Array.isArray(result)) throw new Error(`The node ${node.name} has the devices that it was rejected for`);
  return describeFailure(result, deviceState.inventoryOf(node), deviceState.classes);
}

/** kube-scheduler's DynamicResources. */
export const dynamicResources: Filter<true> = {
  find: (state, node) => {
    if (state.devices === NO_DEVICES) return undefined;
    return state.devices.fault || allocatedElsewhere(state, node) || !canAllocate(state, node) ? true : undefined;
  },
  describe: (_obstacle, state, { node }) => rejectionOf(state, node),
  keyOf: ({ devices, deviceState }) => {
    if (devices === NO_DEVICES) return [];
    return [devices.id, devices.dependsOnOtherNodes ? deviceState.sharedChanges : 0];
  },
};
