import { HOUR_MS, MINUTE_MS } from '../../lambda/model/time.js';
import { requestCancel } from '../../lambda/drain/requests.js';
import type { Consent, DeletionRecord, DrainStage } from '../../lambda/model/record.js';
import type { Workload } from '../../sim/cluster/workload.js';
import { requestDrain } from '../../sim/operator.js';
import type { Call } from '../../sim/runtime/call.js';
import type { World, WorldOptions } from '../../sim/world.js';
import { drainWorld, operate } from '../scenarios/support.js';

/** The node that `drainWorld` is about to drain. */
export const VICTIM = 'general-2';
export const SLOW = { name: 'slow', graceSeconds: 600, shutdownSeconds: Infinity };
export const OPT_OUT = { 'cluster-autoscaler.kubernetes.io/scale-down-disabled': 'true' };

/** No node is removed for being unneeded. */
export const LATER = { settings: { scaleDownUnneededTimeMs: 3 * HOUR_MS } };
/** Every termination waits for a hook that Ebbtide is to complete. */
export const HOOKED = {
  groups: [{ name: 'general', desiredCapacity: 2, hook: { name: 'drain', heartbeatTimeoutSeconds: 300 } }],
  settings: { ...LATER.settings, lifecycleHookNames: ['drain'] },
};

export const recordOf = (world: World) => world.records.ofInstance(world.instanceId(VICTIM));
export const cancellationOf = (world: World) => recordOf(world)?.cancellation;
export const isInService = (world: World) => world.machines.instanceNamed(VICTIM).lifecycleState === 'InService';
export const evicted = (world: World) => world.lines('pod-evicted').map(({ pod }) => pod!.replace(/^.*\/|-\d+$/g, ''));

/** A `drainWorld` whose drain starts in the first iteration, and does not wait for load balancers. */
export function briskWorld(onVictim: readonly Workload[] = [], options: Partial<WorldOptions> = {}) {
  const settings = { scaleDownUnneededTimeMs: 0, loadBalancerDrainTimeMs: 0, ...options.settings };
  return drainWorld(onVictim, { ...options, settings });
}

/** Matches the calls that a drain's step makes in this stage, by the start of their operation and subject. */
export function inStage(world: World, stage: DrainStage, what = '') {
  return ({ run, operation, subject }: Call) =>
    run.kind === 'drain' && recordOf(world)?.stage === stage && `${operation} ${subject}`.startsWith(what);
}

/** Runs until such a call is on its way, makes the change, and lets the call arrive. */
export async function justBefore(world: World, match: string | ((call: Call) => boolean), change: () => unknown) {
  const call = world.faults.hold(match);
  await world.runUntil(() => call.isHeld);
  await change();
  call.release();
}

/** From here on, no plan can stand in for a check that the drain itself has to make. */
export function stopIterations(world: World) {
  world.autoscaler.triggers.isEnabled = false;
}

export function untilClosed(world: World, limitMs = 10 * MINUTE_MS) {
  return world.runUntil(() => ['done', 'cancelled'].includes(recordOf(world)?.phase ?? ''), limitMs);
}

export function pause(world: World, scope: 'all' | 'scale-down' = 'scale-down') {
  return operate(world, ({ store, clock }) => store.control.pause({ scope, sinceMs: clock.nowMs(), reason: 'a test' }));
}

export function resume(world: World) {
  return operate(world, ({ store }) => store.control.resume());
}

export function askToDrain(world: World, consent: Consent = {}) {
  return operate(world, (context) => requestDrain(context, VICTIM, consent));
}

/** The calls of this operation from now on, with the time at which each one was over. */
export function watchOperation(world: World, operation: string) {
  const calls: (Call & { atMs: number })[] = [];
  world.gate.observe({
    finished: (call) => call.operation === operation && calls.push({ ...call, atMs: world.clock.nowMs() }),
  });
  return calls;
}

export function cancel(world: World) {
  return operate(world, (context) => requestCancel(context, VICTIM));
}

export function rewriteRecord(world: World, changes: Partial<DeletionRecord>) {
  return operate(world, ({ store }) =>
    store.records.update(world.instanceId(VICTIM), (now) => ({ ...now!, ...changes })),
  );
}

/** The group takes the instance out of service of its own accord. */
export function expire(world: World) {
  world.account.expireInstance(world.instanceId(VICTIM));
}

export function announce(world: World, inMs = 30 * MINUTE_MS) {
  return world.account.scheduleMaintenance(world.instanceId(VICTIM), inMs);
}

export function eventReasons(world: World): string[] {
  return world.cluster.store
    .opaque('events')
    .all()
    .map(({ reason }: any) => reason);
}
