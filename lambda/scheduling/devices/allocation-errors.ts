import { getOrAdd, once } from '../../model/collections.js';
import type { DeviceRequest, MatchConstraint } from '../../model/devices.js';
import type { Finding } from '../../model/finding.js';
import type { Node } from '../../model/node.js';
import { MAX_DEVICES_IN_CLAIM, valueOf } from './allocator.js';
import { requestsOf, type PodDevices } from './catalog.js';
import type { DeviceState } from './device-state.js';
import type { Slot } from './inventory.js';
import { describeFailure } from './rejections.js';

function wantsAll(requests: readonly DeviceRequest[]): boolean {
  return requests.some(({ count }) => count === 'all');
}

function mayBreak(constraint: MatchConstraint, slots: readonly Slot[]): boolean {
  const values = new Set(slots.map((slot) => valueOf(slot, constraint)));
  return values.size > 1 || values.has(undefined);
}

/** An error in allocating on one node ends the scheduler's whole attempt, so the pod gets no other node either. */
export class AllocationErrors {
  private readonly suspects = new Map<PodDevices, readonly Node[]>();
  /** The nodes on which a request can fail whatever it selects. */
  private readonly oddNodes = once(() =>
    this.state.catalog.cluster.nodes.filter((node) => {
      const { slots, poolProblem } = this.state.inventoryOf(node);
      return poolProblem !== undefined || slots.length > MAX_DEVICES_IN_CLAIM;
    }),
  );

  constructor(private readonly state: DeviceState) {}

  /** `reached` returns the node, if the scheduler's other filters let it get as far as allocating there. */
  find(devices: PodDevices, reached: (nodeName: string) => Node | undefined): Finding | undefined {
    const { state } = this;
    for (const { name } of getOrAdd(this.suspects, devices, () => this.findSuspects(devices))) {
      const node = reached(name);
      const result = node && state.search(devices, node);
      if (!node || !result || Array.isArray(result) || result.kind !== 'error') continue;
      return describeFailure(result, state.inventoryOf(node), state.classes, ` on the node ${name}`);
    }
    return undefined;
  }

  /** The nodes on which an error is possible. Usually there is none. */
  private findSuspects(devices: PodDevices): Node[] {
    const { state } = this;
    const { survey, cluster } = state.catalog;
    const requests = requestsOf(devices);
    const odd = this.oddNodes().filter((node) => wantsAll(requests) || state.inventoryOf(node).failsEveryRequest);
    const failing = new Set(requests.flatMap((request) => survey.of(request).failing));
    const constraints = devices.uses.flatMap(({ spec }) => (wantsAll(spec.requests.flat()) ? spec.constraints : []));
    if (failing.size + constraints.length === 0) return odd;
    const selected = new Set(requests.flatMap((request) => survey.of(request).selected));
    const isSuspect = (node: Node): boolean => {
      const { slots } = state.inventoryOf(node);
      if (slots.some(({ device }) => failing.has(device))) return true;
      const wanted = slots.filter(({ device }) => selected.has(device));
      return constraints.some((constraint) => mayBreak(constraint, wanted));
    };
    state.classes.meter.work += cluster.nodes.length + selected.size;
    return [...odd, ...cluster.nodes.filter(isSuspect)];
  }
}
