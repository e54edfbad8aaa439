import { describe, expect, it } from 'vitest';
import { defaultSettings } from '../../lambda/config/defaults.js';
import { parseFlags } from '../../lambda/config/flags.js';
import { HOUR_MS, MINUTE_MS } from '../../lambda/model/time.js';
import type { GroupSpec } from '../../sim/account/types.js';
import { hasTaint, SOFT_TAINT } from '../../sim/cluster/facts.js';
import type { Workload } from '../../sim/cluster/workload.js';
import { CLUSTER_NAME, World, type WorldOptions } from '../../sim/world.js';
import { nodesOf, SAFE_TO_EVICT } from './support.js';

const REPLACE = '--consolidation=replace';
const job = (name: string, minutes: number, rest: Partial<Workload> = {}): Workload => ({
  name,
  kind: 'Job',
  runSeconds: 60 * minutes,
  ...rest,
});

describe('an empty node', () => {
  /** Runs one Job after another on the same node, and returns the minutes that it then stays open. */
  async function minutesKept(flags: string[], jobs = 1, tags = {}) {
    const base = { ...defaultSettings(CLUSTER_NAME), clusterKind: 'eks', scanIntervalMs: 10_000 } as const;
    const world = new World({ groups: [{ name: 'general', tags }], settings: parseFlags(flags, base).settings });
    for (let index = 0; index < jobs; index++) {
      world.apply(job(`job${index}`, 2, { cpu: 3 }));
      await world.runUntil(() => world.pods(`job${index}`).length === 0);
    }
    const minutes = (await world.runUntil(() => world.lines('drain-started').length > 0)) / MINUTE_MS;
    expect(world.lines('scale-up')).toHaveLength(1);
    return Math.floor(minutes);
  }

  it('goes within about a minute under replace, although its group has just grown', async () => {
    expect(await minutesKept([REPLACE])).toBeLessThanOrEqual(1);
  });

  it('stays for the usual time once pods have come back to it', async () => {
    expect(await minutesKept([REPLACE], 2)).toBe(10);
  });

  it('is bought back only once for a Job that runs every few minutes', async () => {
    const world = new World({ groups: [{ name: 'general' }], settings: { consolidation: 'replace' } });
    for (let index = 0; index < 8; index++) {
      world.apply(job(`job${index}`, 2, { cpu: 3 }));
      await world.run(8 * MINUTE_MS);
    }
    expect(world.lines('scale-up')).toHaveLength(2);
  });

  it('obeys the timers without replace, and any that a flag or a tag sets, even to its default', async () => {
    const tag = { 'k8s.io/cluster-autoscaler/node-template/autoscaling-options/scaledownunneededtime': '10m' };
    expect([
      await minutesKept([]),
      await minutesKept([REPLACE, '--scale-down-unneeded-time=10m']),
      await minutesKept([REPLACE], 1, tag),
    ]).toEqual([10, 10, 10]);
    expect(await minutesKept([REPLACE, '--scale-down-delay-after-add=10m'])).toBeGreaterThanOrEqual(7);
  });
});

describe('a busy node that the cluster could do without', () => {
  /** A Job keeps the emptiest of three nodes above the threshold, and a service grows while it runs. */
  async function grown(
    settings: WorldOptions['settings'],
    group: Partial<GroupSpec> = {},
    ofJob: Partial<Workload> = {},
  ) {
    const world = new World({
      groups: [{ name: 'general', desiredCapacity: 3, ...group }],
      workloads: [
        job('render', 30, { cpu: 2, on: ['general-1'], ...ofJob }),
        { name: 'api', cpu: 2.2, on: ['general-2', 'general-3'] },
      ],
      settings,
    });
    await world.run(3 * MINUTE_MS);
    const tainted = world.nodeNames().filter((name) => hasTaint(world.node(name), SOFT_TAINT));
    world.apply({ name: 'web', cpu: 0.5 });
    await world.run(MINUTE_MS);
    return { world, tainted };
  }

  it.each(['remove', 'replace'] as const)(
    'gets no new pods, and goes with no eviction when its Job ends (%s)',
    async (consolidation) => {
      const { world, tainted } = await grown({ consolidation });
      expect(tainted).toEqual(['general-1']);
      expect(nodesOf(world, 'web')).not.toContain('general-1');
      await world.run(HOUR_MS);
      expect([world.nodeNames(), world.lines('pod-evicted'), world.lines('workload-restarted')]).toEqual([
        ['general-2', 'general-3'],
        [],
        [],
      ]);
    },
  );

  it('is one with services alone only under replace', async () => {
    const service = { kind: 'Deployment', runSeconds: undefined } as const;
    const plain = await grown({}, {}, service);
    expect([plain.tainted, nodesOf(plain.world, 'web')]).toEqual([[], ['general-1']]);
    expect((await grown({ consolidation: 'replace' }, {}, service)).tainted).toEqual(['general-1']);
  });

  it('is not steered from at the minimum, or with headroom', async () => {
    const headroom = [{ group: 'general', nodes: 0, pods: 1, requests: { cpu: 100 } }];
    expect((await grown({ consolidation: 'replace' }, { minSize: 3 })).tainted).toEqual([]);
    expect((await grown({ consolidation: 'replace', headroom })).tainted).toEqual([]);
  });

  it('is not the only one of its zone, which replicas would then avoid', async () => {
    const world = new World({
      groups: ['a', 'b', 'c'].map((name) => ({ name, zones: [`us-east-1${name}`], desiredCapacity: 1 })),
      workloads: [job('render', 600, { cpu: 2.2, on: ['a-1'] }), { name: 'api', cpu: 2.2, on: ['b-1', 'c-1'] }],
    });
    await world.run(3 * MINUTE_MS);
    world.apply({ name: 'web', cpu: 0.5, replicas: 3 });
    await world.run(MINUTE_MS);
    expect(nodesOf(world, 'web').sort()).toEqual(['a-1', 'b-1', 'c-1']);
  });

  it('is not one of only two, which replicas would then share', async () => {
    const world = new World({
      groups: [{ name: 'general', desiredCapacity: 2 }],
      workloads: [{ name: 'api', cpu: 2.2, on: ['general-1', 'general-2'] }],
      settings: { consolidation: 'replace' },
    });
    await world.run(3 * MINUTE_MS);
    world.apply({ name: 'web', cpu: 0.5, replicas: 2 });
    await world.run(MINUTE_MS);
    expect(nodesOf(world, 'web').sort()).toEqual(['general-1', 'general-2']);
  });

  it('is not one whose pod may never be evicted', async () => {
    const precious = { annotations: { [SAFE_TO_EVICT]: 'false' } };
    expect((await grown({ consolidation: 'replace' }, {}, precious)).tainted).not.toContain('general-1');
  });
});
