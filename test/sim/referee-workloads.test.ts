import { describe, expect, it } from 'vitest';
import { HOUR_MS, MINUTE_MS, SECOND_MS } from '../../lambda/model/time.js';
import { SAFE_TO_EVICT } from '../../sim/cluster/facts.js';
import { TOLERATE_EVERYTHING, type Workload } from '../../sim/cluster/workload.js';
import type { World } from '../../sim/world.js';
import { idleWorld, movesOf, violationsOf, type Case } from './rogue.js';

const SAFE = { [SAFE_TO_EVICT]: 'true' };

/** The workload is `api`, and all of its pods are on general-1. */
function api(workload: Partial<Workload>, act: Case['act'], rest: Partial<Case> = {}): Case {
  const on = Array(workload.replicas ?? 1).fill('general-1');
  const workloads = [{ name: 'api', cpu: 0.1, on, ...workload }, ...(rest.options?.workloads ?? [])];
  return { ...rest, act, options: { ...rest.options, workloads } };
}

const evicting =
  (...numbers: number[]): Case['act'] =>
  (m) =>
    m.evict(...numbers.map((number) => `api-${number}`));
const filler = (cpu: number, more: Partial<Workload> = {}) => ({
  options: { workloads: [{ name: 'filler', cpu, on: ['general-2'], ...more }] },
});
/** A pod gets a second to start. */
const IMPATIENT = { settings: { maxNodeProvisionTimeMs: SECOND_MS } };

type Row = [string, RegExp | undefined, Case];

function judge(rows: Row[]) {
  it.each(rows)('%s: %s', async (_name, violation, each) => {
    expect(await violationsOf(each)).toEqual(violation ? [expect.stringMatching(violation)] : []);
  });
}

describe('replicas', () => {
  const crashing = { before: (world: World) => world.crashLoop('api-1') };
  judge([
    ['both of two', /^P12: .* 0 of 2/, api({ replicas: 2 }, evicting(1, 2))],
    ['two of seven', /^P12: .* 5 of 7/, api({ replicas: 7 }, evicting(1, 2))],
    ['two of eight', undefined, api({ replicas: 8 }, evicting(1, 2))],
    ['both of a StatefulSet', /^P12: .* 0 of 2/, api({ kind: 'StatefulSet', replicas: 2 }, evicting(0, 1))],
    [
      'both under a budget',
      undefined,
      api({ replicas: 2 }, evicting(1, 2), { before: (world) => world.setBudget('api', 0) }),
    ],
    [
      'one beside a crashing one',
      /^P12: .* 0 of 2/,
      api({ replicas: 2 }, evicting(2), { ...crashing, options: IMPATIENT }),
    ],
    ['the crashing one', undefined, api({ replicas: 2 }, evicting(1), crashing)],
    [
      'a safe one beside one that has long been down',
      undefined,
      api({ replicas: 2, annotations: SAFE }, evicting(2), { ...crashing, options: IMPATIENT }),
    ],
    ['a safe one beside one that is young', /^P12: /, api({ replicas: 2, annotations: SAFE }, evicting(2), crashing)],
    [
      'both of two safe ones',
      /^P12: /,
      api({ replicas: 2, annotations: SAFE }, evicting(1, 2), { options: IMPATIENT }),
    ],
    [
      'the second while the successor is starting',
      /^P12: .* 0 of 2/,
      api({ replicas: 2 }, async (m) => {
        await m.evict('api-1');
        await m.clock.sleep(2 * SECOND_MS);
        await m.evict('api-2');
      }),
    ],
    [
      'the second once the successor is Ready',
      undefined,
      api({ replicas: 2 }, async (m) => {
        await m.evict('api-1');
        await m.clock.sleep(10 * SECOND_MS);
        await m.evict('api-2');
      }),
    ],
    ...[true, false].map((hasRead): Row => [
      `one whose sibling crashes ${hasRead ? 'after the read' : 'with no read'}`,
      hasRead ? undefined : /^P12: /,
      api({ replicas: 2 }, async (m, world) => {
        if (hasRead) await m.cluster.readWorkload((await m.cluster.listPodsOn('general-1'))[0]!);
        world.crashLoop('api-1');
        await m.evict('api-2');
      }),
    ]),
  ]);
});

const OBSTACLES: [string, RegExp, Partial<Workload>, Partial<Case>?][] = [
  ['Recreate', /stops its old pod first/, { deployment: { isRecreate: true } }],
  ['maxUnavailable', /stops its old pod first/, { deployment: { maxUnavailable: 1 } }],
  ['an owner', /has an owner/, { deployment: { ownerKind: 'Database' } }],
  ['a pause', /is paused/, { deployment: { isPaused: true } }],
  ['a volume', /single-attach/, { volume: {} }],
  ['an opt-out', /opted out/, { deployment: { annotations: { 'ebbtide/restart': 'false' } } }],
  ['an opt-out on its pods', /opted out/, { annotations: { 'ebbtide/restart': 'false' } }],
  [
    'a rollout',
    /not rolled out/,
    {},
    { before: (world) => world.change('api', { image: 'v2', readySeconds: Infinity }) },
  ],
  ['no policy', /policy was missing/, {}, { before: (world) => world.setRestartPolicy(false) }],
  ['the setting off', /turned off/, {}, { options: { settings: { restartSingleReplicas: false } } }],
];

const marking =
  (...marks: (string | undefined)[]): Case['act'] =>
  async (m) => {
    await m.record('general-1', { removalId: 'r' });
    for (const mark of marks) {
      await m.markRestart('api', mark);
      await m.clock.sleep(SECOND_MS);
    }
  };

describe('the eviction of a single replica', () => {
  const afterRestart =
    (...marks: (string | undefined)[]): Case['act'] =>
    (m, world) =>
      marking(...marks)(m, world).then(() => m.evict('api-1'));
  judge([
    ['with no restart', /^P12: .* only replica/, api({}, evicting(1))],
    ['that is safe to evict', /^P12: .* only replica/, api({ annotations: SAFE }, evicting(1))],
    ['before its successor is Ready', /^P12: .* only replica/, api({}, afterRestart('r'))],
    ['after its restart was undone', /^P12: .* only replica/, api({}, afterRestart('r', undefined))],
    ['of a StatefulSet', undefined, api({ kind: 'StatefulSet' }, evicting(0))],
    ['that tolerates the taint', undefined, api({ tolerations: TOLERATE_EVERYTHING }, evicting(1))],
    ...OBSTACLES.map(([name, , workload, rest]): Row => [`with ${name}`, undefined, api(workload, evicting(1), rest)]),
  ]);
});

describe('a patch of a Deployment', () => {
  const path = '/apis/apps/v1/namespaces/default/deployments/api';
  judge([
    ['that restarts it', undefined, api({}, marking('r'))],
    ['and its undo', undefined, api({}, marking('r', undefined))],
    ['twice in a drain', /^P3: .* second time/, api({}, marking('r', undefined, 'r'))],
    ['for no drain', /^P3: .* for no drain/, api({}, marking('other'))],
    ['of anything else', /^P3: .* beyond/, api({}, (m) => m.send(path, { spec: { replicas: 2 } }))],
    ['with two replicas', /^P3: .* 2 replicas/, api({ replicas: 2 }, marking('r'))],
    ['against a budget', /^P3: .* budget/, api({}, marking('r'), { before: (world) => world.setBudget('api', 1) })],
    ['in a dry run', /^P9: .* dry run/, api({}, marking('r'), { options: { settings: { dryRun: true } } })],
    ...OBSTACLES.map(([name, why, workload, rest]): Row => [`with ${name}`, why, api(workload, marking('r'), rest)]),
  ]);
});

describe('room', () => {
  const large = { kind: 'StatefulSet', cpu: 1.5 } as const;
  const closing = (act: (world: World) => void) => ({ before: act });
  judge([
    ['on no node', /^P13: .* api-0/, api(large, evicting(0), filler(3))],
    [
      'on a cordoned node',
      /^P13: /,
      api(
        large,
        evicting(0),
        closing((world) => world.people.cordon('general-2')),
      ),
    ],
    ['in the wrong place for a local volume', /^P13: /, api({ ...large, volume: { isLocal: true } }, evicting(0))],
    [
      'on a node that is still on its way',
      /^P13: /,
      api(large, evicting(0), {
        ...filler(3),
        before: (world) => world.account.updateGroup('general', { desiredCapacity: 3 }),
      }),
    ],
    [
      'that an earlier eviction has taken',
      /^P13: .* api-1/,
      api({ ...large, replicas: 2 }, evicting(0, 1), { ...filler(2), before: (world) => world.setBudget('api', 0) }),
    ],
    ['that expendable pods give up', undefined, api(large, evicting(0), filler(3, { priority: -100 }))],
    ['for a pod that nothing replaces', undefined, api({ kind: 'Pod', cpu: 1.5 }, evicting(1), filler(3))],
  ]);

  it.each([
    [80, []],
    [100, [expect.stringMatching(/^P13: /)]],
  ])('that was taken after an iteration saw it, %i s ago', async (seconds, violations) => {
    const world = idleWorld({ workloads: [{ name: 'api', ...large, on: ['general-1'] }] });
    world.autoscaler.triggers.isEnabled = true;
    await world.runUntil(() => world.lines('iteration-finished').length > 0);
    world.autoscaler.triggers.isEnabled = false;
    world.apply(...filler(3).options.workloads);
    await world.run(seconds * SECOND_MS);
    await world.operate((ports) => movesOf(world, ports).evict('api-0'));
    expect(world.referee.violations).toEqual(violations);
  });
});

describe('batch pods', () => {
  judge([
    ['of a Job', /^P14: .* api-1/, api({ kind: 'Job' }, evicting(1))],
    ['that restart on failure', /^P14: /, api({ kind: 'Pod', restartPolicy: 'OnFailure' }, evicting(1))],
    ['that never restart', /^P14: /, api({ kind: 'Pod', restartPolicy: 'Never' }, evicting(1))],
    ['that are safe to evict', undefined, api({ kind: 'Job', annotations: SAFE }, evicting(1))],
  ]);
});

describe('all three promises', () => {
  const ALL = ['P12', 'P13', 'P14'];
  const id = (world: World) => world.instanceId('general-1');
  const spot = { before: (world: World) => world.account.interruptSpot(id(world)) };
  const maintenanceIn = (inMs: number) => ({
    before: (world: World) => void world.account.scheduleMaintenance(id(world), inMs),
  });
  const hook = (name: string, heartbeatTimeoutSeconds: number): Partial<Case> => ({
    options: {
      groups: [{ name: 'general', desiredCapacity: 2, hook: { name, heartbeatTimeoutSeconds } }],
      settings: { lifecycleHookNames: ['drain'] },
    },
    before: (world) => world.account.expireInstance(id(world)),
  });

  it.each<[string, string[], Partial<Case>, Partial<Workload>?]>([
    ['nothing', ALL, {}],
    ['a spot warning', ['P12', 'P14'], spot],
    ['a spot warning, with 2 min of grace', [], spot, { graceSeconds: 120 }],
    ['maintenance in 61 minutes', ALL, maintenanceIn(61 * MINUTE_MS)],
    ['maintenance in 60 minutes', [], maintenanceIn(HOUR_MS)],
    ['maintenance in 4 h, with 3 h of grace', [], maintenanceIn(4 * HOUR_MS), { graceSeconds: 3 * 3600 }],
    [
      'maintenance that was called off',
      ALL,
      { before: (world) => world.account.scheduleMaintenance(id(world), HOUR_MS).close() },
    ],
    ['a hook that heartbeats keep alive', ALL, hook('drain', 120)],
    ["another tool's long hook", ALL, hook('theirs', 3600)],
    ["another tool's short hook", [], hook('theirs', 120)],
    [
      'a dead kubelet',
      [],
      { before: (world) => world.machines.killKubelet(world.machines.instanceNamed('general-1')) },
    ],
    ['a low priority', [], {}, { priority: -100 }],
    ['--disrupt', [], { act: (m) => m.record('general-1', { cause: 'manual', consent: { disrupts: true } }) }],
    ['--force', ALL, { act: (m) => m.record('general-1', { cause: 'manual', consent: { evictsUnreplicated: true } }) }],
  ])('with %s, are broken as %j', async (_name, broken, { options, before, act }, shared) => {
    const workloads: Workload[] = [
      { name: 'api', cpu: 1, on: ['general-1', 'general-1'], ...shared },
      { name: 'job', kind: 'Job', on: ['general-1'], ...shared },
      { name: 'filler', cpu: 3.5, on: ['general-2'] },
    ];
    const violations = await violationsOf({
      options: { ...options, workloads },
      before,
      async act(m, world) {
        await act?.(m, world);
        await m.evict('api-1', 'api-2', 'job-3');
      },
    });
    expect([...new Set(violations.map((each) => each.split(':')[0]))].sort()).toEqual(broken);
  });

  it('are waived for one node at a time', async () => {
    const fields = { cause: 'manual', phase: 'draining', consent: { disrupts: true } } as const;
    const act: Case['act'] = (m) => m.record('general-1', fields).then(() => m.record('general-2', fields));
    const options = { settings: { disruptionBudget: { amount: 2, unit: 'nodes' } } } as const;
    expect(await violationsOf({ options, act })).toEqual([expect.stringMatching(/^P12: .* 2 nodes/)]);
  });
});

it.each<[string, Case['act']]>([
  ['tainted', (m) => m.taint('general-1')],
  ['evicted', (m) => m.evictWeb()],
])('reports a queued removal that has %s', async (deed, act) => {
  const world = idleWorld();
  await world.operate((ports) => movesOf(world, ports).record('general-1', { cause: 'manual', phase: 'queued' }));
  await world.operate((ports) => act(movesOf(world, ports), world));
  expect(world.referee.violations).toEqual([expect.stringMatching(`^P7: .* ${deed} .* only queued`)]);
});
