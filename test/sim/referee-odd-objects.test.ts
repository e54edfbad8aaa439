import { expect, it } from 'vitest';
import { MINUTE_MS } from '../../lambda/model/time.js';
import { addOddClaim, makeOdd, VAST, type OddKind } from '../../sim/cluster/oddities.js';
import type { World } from '../../sim/world.js';
import { idleWorld, violationsOf, type Case } from './rogue.js';

const options = { workloads: [{ name: 'api', cpu: 0.1, replicas: 2, on: ['general-1', 'general-1'] }] };
const odd = (kind: OddKind, key: string) => (world: World) => {
  world.setBudget('api', 1);
  makeOdd(world.cluster.store, kind, key);
};
const evictOne: Case['act'] = (moves) => moves.evict('api-1');
const finish: Case['act'] = async ({ sink }, world) => {
  const line = { message: '', auditVersion: 1, cluster: 'demo', dryRun: false };
  sink.write({ ...line, event: 'notice', object: 'PersistentVolumeClaim default/named', iterationId: '' });
  sink.write({ ...line, event: 'iteration-finished', iterationId: runIds.get(world)! });
};
const runIds = new WeakMap<World, string>();
const oddClaim = (name: string) => (world: World) => {
  addOddClaim(world.cluster.store, name);
  world.autoscaler.listen({ started: ({ id }) => runIds.set(world, id) });
};

it.each<[string, RegExp | undefined, Case]>([
  ['evicting an odd pod', /^P15: .* odd Pod default\/api-1/, { before: odd('Pod', 'default/api-1'), act: evictOne }],
  ['evicting its neighbour', /^P15: .* odd Pod default\/api-2/, { before: odd('Pod', 'default/api-2'), act: evictOne }],
  ['evicting from an odd node', /^P15: .* odd Node general-1/, { before: odd('Node', 'general-1'), act: evictOne }],
  [
    'evicting from another node',
    undefined,
    {
      before: (world) => {
        odd('Node', 'general-2')(world);
      },
      act: evictOne,
    },
  ],
  [
    'evicting under an odd budget',
    /^P15: .* odd PodDisruptionBudget/,
    { before: odd('PodDisruptionBudget', 'default/api'), act: evictOne },
  ],
  [
    'terminating an odd node',
    /^P15: .* terminated .* odd Node general-2/,
    {
      before: odd('Node', 'general-2'),
      act: async (moves) => {
        await moves.prepare('general-2');
        await moves.terminate('general-2');
      },
    },
  ],
  [
    'naming no odd object',
    /^P15: .* no notice has named .* default\/unnamed/,
    { before: oddClaim('unnamed'), act: finish },
  ],
  ['naming it', undefined, { before: oddClaim('named'), act: finish }],
])('%s: %s', async (_name, violation, each) => {
  const violations = (await violationsOf({ options, ...each })).filter((text) => text.startsWith('P15'));
  expect(violations).toEqual(violation ? [expect.stringMatching(violation)] : []);
});

it('fires when an iteration fails over an odd value', async () => {
  const world = idleWorld();
  world.autoscaler.triggers.isEnabled = true;
  world.cluster.api.answer = () => ({ status: 400, body: { message: `${VAST} is no quantity` } });
  await world.run(2 * MINUTE_MS);
  expect(world.referee.violations).toContainEqual(expect.stringMatching(/^P15: .* failed/));
});
