import type { Call, Run } from '../../sim/runtime/call.js';
import type { World } from '../../sim/world.js';
import type { CallMatch } from '../../sim/faults.js';

export const byIteration =
  (operation: string, subject = '') =>
  (call: Call) =>
    call.run.kind === 'iteration' && call.operation === operation && call.subject.startsWith(subject);

/** An iteration checks its lock after it has planned, and before each kind of action. */
const LOCK_CHECK = byIteration('GetItem', 'lease/iteration');

/** Holds the next matching call while `change` runs, and then lets its invocation end. Returns the calls that follow. */
export async function justBefore(world: World, match: CallMatch, change: () => unknown) {
  let run: Run | undefined;
  const held = world.faults.hold((call) => {
    const isMatch = typeof match === 'string' ? call.operation === match : match(call);
    if (isMatch) run = call.run;
    return isMatch;
  });
  await world.runUntil(() => held.isHeld);
  await change();
  const calls = world.watchCalls();
  held.release();
  await world.runUntil(() => run!.ending);
  return { run: run!, calls: calls.filter((call) => call.run === run) };
}

/** Changes the world after an iteration has made a plan with actions, and before it takes the first. */
export const afterPlanning = (world: World, change: () => unknown) => justBefore(world, LOCK_CHECK, change);

export const deferrals = (world: World) => world.lines('action-deferred').map(({ reason }) => reason);

export const protectedNodes = (world: World) =>
  world.nodeNames().filter((name) => world.machines.instanceNamed(name).isProtected);
