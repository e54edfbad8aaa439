import { getOrAdd, once } from '../../model/collections.js';
import type { Finding } from '../../model/finding.js';
import type { Node } from '../../model/node.js';
import { MAX_DEVICES_IN_CLAIM } from './allocator.js';
import { requestsOf, type PodDevices } from './catalog.js';
import type { DeviceState } from './device-state.js';
import { describeFailure } from './rejections.js';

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
    const requests = requestsOf(devices);
    const wantsAll = requests.some(({ count }) => count === 'all');
    const odd = this.oddNodes().filter((node) => wantsAll || state.inventoryOf(node).failsEveryRequest);
    const failing = new Set(requests.flatMap((request) => state.catalog.survey.of(request).failing));
    if (failing.size === 0) return odd;
    const { nodes } = state.catalog.cluster;
    state.classes.meter.work += nodes.length;
    return [...odd, ...nodes.filter((node) => state.inventoryOf(node).slots.some(({ device }) => failing.has(device)))];
  }
}
