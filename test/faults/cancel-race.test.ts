import { expect, it } from 'vitest';
import { openContext } from '../../lambda/context.js';
import { requestCancel } from '../../lambda/drain/requests.js';
import { MINUTE_MS } from '../../lambda/model/time.js';
import type { Call } from '../../sim/runtime/call.js';
import type { Command } from '../../sim/runtime/autoscaler.js';
import type { World } from '../../sim/world.js';
import { expectUntouched, watchResizes, worldWithSpareNode } from './stories.js';

type Side = 'terminator' | 'canceller';

/** Long enough for each side to reach its next shared call. */
const TURN_MS = 1500;

/** The calls through which the two sides can affect each other. */
function isShared({ operation, subject }: Call) {
  return subject.startsWith('record') || /^(get nodes|patch nodes|TerminateInstance)/.test(operation);
}

/** Lets shared calls through one at a time. Where both sides wait, `prefix` decides, and then the terminator goes first. */
async function race(startCancel: (world: World) => void, prefix: Side[]) {
  const world = worldWithSpareNode();
  const resizes = watchResizes(world);
  await world.runUntil(() => world.records.ofNode('general-2')?.stage === 'terminate');
  const waiting: Record<Side, (() => void)[]> = { terminator: [], canceller: [] };
  const stopHolding = world.gate.intercept((call) => {
    const side = call.run.kind === 'drain' ? 'terminator' : 'canceller';
    return isShared(call) ? { hold: (release) => waiting[side].push(release) } : undefined;
  });
  startCancel(world);
  const choices: Side[] = [];
  for (;;) {
    await world.run(TURN_MS);
    const sides = (['terminator', 'canceller'] as const).filter((side) => waiting[side].length > 0);
    if (sides.length === 0) break;
    if (sides.length === 2) choices.push(prefix[choices.length] ?? 'terminator');
    waiting[sides.length === 2 ? choices.at(-1)! : sides[0]!].shift()!();
  }
  stopHolding();
  await world.run(3 * MINUTE_MS);
  return { world, resizes, choices };
}

async function* everyOrder(startCancel: (world: World) => void) {
  const prefixes: Side[][] = [[]];
  for (let prefix = prefixes.pop(); prefix; prefix = prefixes.pop()) {
    const result = await race(startCancel, prefix);
    for (let index = prefix.length; index < result.choices.length; index++) {
      prefixes.push([...result.choices.slice(0, index), 'canceller']);
    }
    yield result;
  }
}

it("lets an operator's cancel or the termination win, never both, in every order of their calls", async () => {
  let isAccepted: boolean | undefined;
  const cancel: Command = (ports, settings, invocation) =>
    requestCancel(openContext(ports, settings, invocation), 'general-2');
  const winners = new Set<string>();
  for await (const { world, resizes, choices } of everyOrder((world) =>
    world.autoscaler.operator.invoke(cancel, ({ ending }) => (isAccepted = ending === 'returned')),
  )) {
    const { phase } = world.records.ofNode('general-2')!;
    winners.add(phase);
    expect({ phase, resizes, nodes: world.nodeNames() }, choices.join()).toEqual(
      isAccepted
        ? { phase: 'cancelled', resizes: [], nodes: ['general-1', 'general-2'] }
        : { phase: 'done', resizes: ['general 2 to 1'], nodes: ['general-1'] },
    );
    if (isAccepted) expectUntouched(world, 'general-2');
  }
  expect(winners).toEqual(new Set(['cancelled', 'done']));
});

it('gives a pending pod the draining node or a new one, in every order of cancel and terminate', async () => {
  const homes = new Set<string | undefined>();
  for await (const { world, resizes, choices } of everyOrder((world) => {
    world.apply({ name: 'urgent', cpu: 3 });
    world.autoscaler.triggers.fireSchedule();
  })) {
    const home = world.pods('urgent')[0]!.spec.nodeName;
    homes.add(home);
    expect({ resizes: resizes.length, nodes: world.nodeNames() }, choices.join()).toEqual(
      home === 'general-2'
        ? { resizes: 0, nodes: ['general-1', 'general-2'] }
        : { resizes: 2, nodes: ['general-1', 'general-3'] },
    );
  }
  expect(homes).toEqual(new Set(['general-2', 'general-3']));
});
