import type { Cluster } from '../../model/cluster.js';
import { getOrAdd, once } from '../../model/collections.js';
import type { Finding } from '../../model/finding.js';
import type { Node } from '../../model/node.js';
import { MAX_DEVICES_IN_CLAIM } from './allocator.js';
import { requestsOf, type PodDevices } from './catalog.js';
import type { DeviceState } from './device-state.js';
import { describeFailure } from './rejections.js';
import { devicesIn, DeviceSurvey } from './survey.js';

/** An error in allocating on one node ends the scheduler's whole attempt, so the pod gets no other node either. */
export class AllocationErrors {
  private readonly survey: DeviceSurvey;
  private readonly suspects = new Map<PodDevices, readonly string[]>();

  constructor(
    private readonly cluster: Cluster,
    private readonly state: DeviceState,
  ) {
    this.survey = new DeviceSurvey(
      state.classes,
      once(() => devicesIn(cluster)),
    );
  }

  /** `reached` returns the node, if the scheduler's other filters let it get as far as allocating there. */
  find(devices: PodDevices, reached: (nodeName: string) => Node | undefined): Finding | undefined {
    const { state } = this;
    for (const name of getOrAdd(this.suspects, devices, () => this.findSuspects(devices))) {
      const node = reached(name);
      const result = node && state.search(devices, node);
      if (!node || !result || Array.isArray(result) || result.kind !== 'error') continue;
      return describeFailure(result, state.inventoryOf(node), state.classes, ` on the node ${name}`);
    }
    return undefined;
  }

  /** The nodes on which an error is possible. Usually there is none. */
  private findSuspects(devices: PodDevices): string[] {
    const requests = requestsOf(devices);
    const failing = requests.map((request) => this.survey.of(request).failing).filter(({ size }) => size > 0);
    const wantsAll = requests.some(({ count }) => count === 'all');
    const isSuspect = (node: Node): boolean => {
      const { slots, poolProblem, failsEveryRequest } = this.state.inventoryOf(node);
      if (failsEveryRequest || (wantsAll && (poolProblem !== undefined || slots.length > MAX_DEVICES_IN_CLAIM)))
        return true;
      return failing.some((set) => slots.some(({ device }) => set.has(device)));
    };
    this.state.classes.meter.work += this.cluster.nodes.length;
    return this.cluster.nodes.filter(isSuspect).map(({ name }) => name);
  }
}
