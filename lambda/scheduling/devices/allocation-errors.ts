import { getOrAdd, once, sumBy } from '../../model/collections.js';
import type { MatchConstraint } from '../../model/devices.js';
import type { Finding } from '../../model/finding.js';
import type { Node } from '../../model/node.js';
import { MAX_DEVICES_IN_CLAIM, valueOf } from './allocator.js';
import { requestsOf, type PodDevices } from './catalog.js';
import type { DeviceState } from './device-state.js';
import type { Slot } from './inventory.js';
import { describeFailure } from './rejections.js';

function mayBreak(constraint: MatchConstraint, slots: readonly Slot[]): boolean {
  const values = new Set(slots.map((slot) => valueOf(slot, constraint)));
  return values.size > 1 || values.has(undefined);
}

/** An error in allocating on one node ends the scheduler's whole attempt, so the pod gets no other node either. */
export class AllocationErrors {
  private readonly suspects = new Map<PodDevices, readonly Node[]>();
  private readonly withBrokenPools = once(() =>
    this.state.catalog.cluster.nodes.filter((node) => this.state.inventoryOf(node).poolProblem !== undefined),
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
    const forAll = requests.filter(({ count }) => count === 'all');
    const broken = this.withBrokenPools().filter(
      (node) => forAll.length > 0 || state.inventoryOf(node).failsEveryRequest,
    );
    const failing = new Set(requests.flatMap((request) => survey.of(request).failing));
    if (failing.size + forAll.length === 0) return broken;

    const constraints = forAll.length > 0 ? devices.uses.flatMap(({ spec }) => spec.constraints) : [];
    const counted = sumBy(requests, ({ count }) => (count === 'all' ? 0 : count));
    const selected = once(() => new Set(requests.flatMap((request) => survey.of(request).selected)));
    const mayBeTooMany = (slots: readonly Slot[]): boolean =>
      counted + forAll.length * slots.length > MAX_DEVICES_IN_CLAIM;
    const isSuspect = (node: Node): boolean => {
      const { slots } = state.inventoryOf(node);
      if (slots.some(({ device }) => failing.has(device))) return true;
      if (constraints.length === 0 && !mayBeTooMany(slots)) return false;
      const wanted = slots.filter(({ device }) => selected().has(device));
      return mayBeTooMany(wanted) || constraints.some((constraint) => mayBreak(constraint, wanted));
    };
    state.classes.meter.work += cluster.nodes.length * requests.length;
    return [...broken, ...cluster.nodes.filter(isSuspect)];
  }
}
