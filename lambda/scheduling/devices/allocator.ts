import { getOrAdd, sumBy } from '../../model/collections.js';
import type { DeviceRequest, MatchConstraint } from '../../model/devices.js';
import { tolerates } from '../node-matching.js';
import type { ClaimUse } from './catalog.js';
import type { DeviceClasses, FailedSelector } from './classes.js';
import type { Inventory, Slot } from './inventory.js';

export const MAX_DEVICES_IN_CLAIM = 32;

export interface DevicePick {
  readonly use: ClaimUse;
  readonly request: DeviceRequest;
  readonly slot: Slot;
}

/** The request at which a search ended. */
export interface Failure {
  readonly use: ClaimUse;
  readonly alternatives: readonly DeviceRequest[];
  /**
   * `unmet` rules out one node. After an `error` the scheduler places the pod on no node. `unmodelled` is a device, a
   * selector or a length of search that Ebbtide cannot judge.
   */
  readonly kind: 'unmet' | 'error' | 'unmodelled';
  readonly cause?: string;
}

export interface SearchContext {
  readonly classes: DeviceClasses;
  /** Counts down. */
  stepsLeft: number;
}

/** One request of one claim. */
interface Step {
  readonly use: ClaimUse;
  readonly alternatives: readonly DeviceRequest[];
}

type Outcome = boolean | Failure;

function isConstrained({ name }: DeviceRequest, { requestNames }: MatchConstraint): boolean {
  return requestNames.length === 0 || requestNames.some((each) => name === each || name.startsWith(`${each}/`));
}

/** Equal for values of the same type that are the same. */
export function valueOf({ device }: Slot, { attribute }: MatchConstraint): unknown {
  const value = Object.hasOwn(device.attributes, attribute) ? device.attributes[attribute] : undefined;
  return typeof value === 'object' ? `version ${value.version}` : typeof value === 'string' ? `string ${value}` : value;
}

export function isTolerated({ tolerations }: DeviceRequest, { device }: Slot): boolean {
  return device.taints?.every((taint) => tolerates(tolerations, taint)) ?? true;
}

function isUnusual({ alternatives }: Step): boolean {
  return alternatives.some(({ count, hasAdminAccess }) => count === 'all' || hasAdminAccess);
}

function tooLong(step: Step): Failure {
  return { ...step, kind: 'unmodelled', cause: 'a search for devices this long' };
}

function stopAt(step: Step, { kind, message, expression }: FailedSelector): Failure {
  return {
    ...step,
    kind,
    cause: kind === 'error' ? `its selector ${expression.slice(0, 200)} fails: ${message}` : message,
  };
}

/**
 * Finds devices on one node for a pod's claims, in the scheduler's order: request by request, each with its first
 * alternative and its first devices that leave the later ones a solution.
 */
class Search {
  readonly picks: DevicePick[] = [];
  /** The furthest step that was tried. */
  deepest = 0;
  private readonly kinds = new Map<Slot, string>();
  private readonly everyMatch = new Map<DeviceRequest, readonly Slot[]>();

  constructor(
    private readonly steps: readonly Step[],
    private readonly inventory: Inventory,
    private readonly context: SearchContext,
  ) {}

  run(): Outcome {
    return this.findEveryMatch() ?? this.findOversubscribed() ?? this.fromStep(0);
  }

  /** The scheduler works out what "all" is, and how large each claim is at least, before it searches. */
  private findEveryMatch(): Failure | undefined {
    const { slots, poolProblem } = this.inventory;
    let size = 0;
    for (const [index, step] of this.steps.entries()) {
      for (const request of step.alternatives) {
        if (request.count !== 'all') continue;
        if (poolProblem !== undefined) return { ...step, kind: 'error', cause: poolProblem };
        const results = slots.map(({ device }) => this.context.classes.selects(request, device));
        const failed = results.find((result) => typeof result === 'object');
        if (failed) return stopAt(step, failed);
        this.everyMatch.set(
          request,
          slots.filter((_, at) => results[at]),
        );
      }
      if (this.steps[index - 1]?.use !== step.use) size = 0;
      size += Math.min(...step.alternatives.map((request) => this.countOf(request)));
      if (size > MAX_DEVICES_IN_CLAIM)
        return { ...step, kind: 'error', cause: `a claim may have only ${String(MAX_DEVICES_IN_CLAIM)} devices` };
    }
    return undefined;
  }

  /**
   * A request whose free devices are too few for it and for the requests that can use no others. The search would try
   * every order of those first. Where the search could meet an error, it has to run.
   */
  private findOversubscribed(): Failure | undefined {
    const { steps, inventory, context } = this;
    if (steps.length < 2 || inventory.failsEveryRequest || steps.some(isUnusual)) return undefined;
    const wants: { step: Step; slots: bigint; slotCount: number; count: number }[] = [];
    for (const step of steps) {
      const want = {
        step,
        slots: 0n,
        slotCount: 0,
        count: Math.min(...step.alternatives.map((each) => this.countOf(each))),
      };
      context.stepsLeft -= inventory.slots.length + steps.length;
      if (context.stepsLeft < 0) return tooLong(step);
      for (const [at, slot] of inventory.slots.entries()) {
        const results =
          slot.usage.count > 0 ? [] : step.alternatives.map((each) => context.classes.selects(each, slot.device));
        if (results.some((result) => typeof result === 'object')) return undefined;
        if (!results.includes(true)) continue;
        want.slots |= 1n << BigInt(at);
        want.slotCount++;
      }
      wants.push(want);
      const confined = wants.filter(({ slots }) => (slots & ~want.slots) === 0n);
      if (sumBy(confined, ({ count }) => count) > want.slotCount) return { ...step, kind: 'unmet' };
    }
    return undefined;
  }

  private countOf(request: DeviceRequest): number {
    return request.count === 'all' ? (this.everyMatch.get(request)?.length ?? 0) : request.count;
  }

  private fromStep(index: number): Outcome {
    const step = this.steps[index];
    if (!step) return true;
    if (this.context.stepsLeft <= 0) return tooLong(step);
    this.deepest = Math.max(this.deepest, index);
    const taken = this.picks.filter(({ use }) => use === step.use).length;
    for (const request of step.alternatives) {
      const count = this.countOf(request);
      if (count === 0 || taken + count > MAX_DEVICES_IN_CLAIM) continue;
      if (this.inventory.failsEveryRequest) return { ...step, kind: 'error', cause: this.inventory.poolProblem };
      if (request.count !== 'all' && !this.mayHaveEnough(step.use, request, count)) continue;
      const outcome = this.pick(index, step, request, count, 0);
      if (outcome !== false) return outcome;
    }
    return false;
  }

  /** Most nodes fail this count, which spares them the search. A selector that fails must still be met in the search's order. */
  private mayHaveEnough(use: ClaimUse, request: DeviceRequest, count: number): boolean {
    const { slots } = this.inventory;
    let lacking = count;
    for (const slot of slots) {
      this.context.stepsLeft--;
      if (!this.isAvailable(use, request, slot)) continue;
      const result = this.context.classes.selects(request, slot.device);
      if (result && (result !== true || --lacking === 0)) return true;
    }
    return false;
  }

  /** Picks `count` more devices from `from` on, and goes on to the next step. Their order makes no other solution. */
  private pick(index: number, step: Step, request: DeviceRequest, count: number, from: number): Outcome {
    if (count === 0) return this.fromStep(index + 1);
    const slots = this.everyMatch.get(request) ?? this.inventory.slots;
    const end = request.count === 'all' ? from + 1 : slots.length;
    let failedKinds: Set<string> | undefined;
    for (let at = from; at < end; at++) {
      const slot = slots[at];
      if (--this.context.stepsLeft < 0) return tooLong(step);
      if (!slot || !this.isAvailable(step.use, request, slot)) continue;
      const result = this.context.classes.selects(request, slot.device);
      if (typeof result === 'object') return stopAt(step, result);
      if (!result || !isTolerated(request, slot)) continue;
      if (!this.meetsConstraints(step.use, request, slot)) {
        if (request.count !== 'all') continue;
        return { ...step, kind: 'error', cause: 'it wants all devices, and those do not all meet its constraints' };
      }
      if (slot.device.unmodelled) return { ...step, kind: 'unmodelled', cause: slot.device.unmodelled };
      if (failedKinds?.has(this.kindOf(slot))) continue;
      this.picks.push({ use: step.use, request, slot });
      const outcome = this.pick(index, step, request, count - 1, at + 1);
      if (outcome !== false) return outcome;
      this.picks.pop();
      (failedKinds ??= new Set()).add(this.kindOf(slot));
    }
    return false;
  }

  private isAvailable(use: ClaimUse, { hasAdminAccess }: DeviceRequest, slot: Slot): boolean {
    if (!hasAdminAccess && slot.usage.count > 0) return false;
    for (const each of this.picks) if (each.slot === slot && (!hasAdminAccess || each.use === use)) return false;
    return true;
  }

  private meetsConstraints(use: ClaimUse, request: DeviceRequest, slot: Slot): boolean {
    return use.spec.constraints.every((constraint) => {
      if (!isConstrained(request, constraint)) return true;
      const value = valueOf(slot, constraint);
      const first = this.picks.find((each) => each.use === use && isConstrained(each.request, constraint));
      return value !== undefined && (!first || valueOf(first.slot, constraint) === value);
    });
  }

  /** Devices of one kind are alike to every request and constraint, so where one has led nowhere, the rest would too. */
  private kindOf(slot: Slot): string {
    const kind = getOrAdd(this.kinds, slot, () => {
      const requests = this.steps.flatMap(({ alternatives }) => alternatives);
      const constraints = [...new Set(this.steps.flatMap(({ use }) => use.spec.constraints))];
      this.context.stepsLeft -= requests.length + constraints.length;
      return JSON.stringify([
        slot.usage.count > 0,
        requests.map((request) => [this.context.classes.selects(request, slot.device), isTolerated(request, slot)]),
        constraints.map((constraint) => valueOf(slot, constraint)),
      ]);
    });
    // Admin access can pick a device that another claim has picked.
    return this.picks.reduce((text, each, at) => (each.slot === slot ? `${text} ${String(at)}` : text), kind);
  }
}

/** Returns the devices for each request of the claims, or why the node has none. */
export function allocate(
  uses: readonly ClaimUse[],
  inventory: Inventory,
  context: SearchContext,
): DevicePick[] | Failure {
  const steps: Step[] = [];
  for (const use of uses) for (const alternatives of use.spec.requests) steps.push({ use, alternatives });
  const search = new Search(steps, inventory, context);
  const outcome = search.run();
  const last = steps[search.deepest];
  if (outcome === true || !last) return search.picks;
  return outcome || { use: last.use, alternatives: last.alternatives, kind: 'unmet' };
}
