import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { sumBy } from '../../lambda/model/collections.js';
import { antiAffinity, HOSTNAME, node, nodeAffinity, pod, spread, ZONE, type RawObject } from '../support/objects.js';
import {
  AT_ONCE,
  DRAIN_TAINT,
  group,
  minutesFromNow,
  planFor,
  pods,
  ZONE_A,
  ZONE_B,
  type Situation,
} from '../support/planning.js';

const RUNS = { numRuns: 200 };
const millis = (most: number) => fc.integer({ min: 1, max: most / 100 }).map((tenths) => 100 * tenths);

const CONSTRAINTS = {
  plain: () => ({}),
  apart: (app: string) => antiAffinity(HOSTNAME, { app }),
  zonal: () => nodeAffinity({ [ZONE]: ZONE_B }),
  spread: (app: string) => spread(ZONE, { app }),
};

const worlds = fc.record({
  groups: fc.array(
    fc.record({
      cores: fc.constantFrom(4, 8),
      zone: fc.constantFrom(ZONE_A, ZONE_B),
      price: fc.constantFrom(0.1, 0.2, 0.5),
      minSize: fc.nat(2),
      roomToGrow: fc.nat(8),
      nodes: fc.array(
        fc.record({
          loads: fc.array(millis(1300), { maxLength: 3 }),
          kind: fc.constantFrom('plain', 'plain', 'plain', 'draining', 'blocked'),
        }),
        { maxLength: 4 },
      ),
    }),
    { minLength: 1, maxLength: 3 },
  ),
  pending: fc.array(
    fc.record({
      count: fc.integer({ min: 1, max: 5 }),
      cpu: millis(6000),
      kind: fc.constantFrom('plain', 'apart', 'zonal', 'spread'),
    }),
    { maxLength: 3 },
  ),
  flags: fc.subarray(['--expander=price', '--balance-similar-node-groups', '--consolidation=replace']),
});

type World = typeof worlds extends fc.Arbitrary<infer Value> ? Value : never;

function situationOf(world: World) {
  const objects: RawObject[] = [];
  const groups = world.groups.map(({ cores, zone, price, minSize, roomToGrow, nodes }, groupIndex) => {
    const instances = nodes.map(({ loads, kind }, index) => {
      const name = `g${groupIndex}n${index}`;
      objects.push(node(name, { cpu: String(cores), zone, taints: kind === 'draining' ? [DRAIN_TAINT] : [] }));
      objects.push(...loads.map((cpu, at) => pod(`${name}-${at}`, { node: name, cpu: `${cpu}m` })));
      if (kind === 'blocked') objects.push(pod(`${name}-bare`, { node: name, owner: null }));
      return name;
    });
    const bounds = { minSize: Math.min(minSize, nodes.length), maxSize: nodes.length + roomToGrow };
    return group(`g${groupIndex}`, { cores, zones: [zone], price, instances, ...bounds });
  });
  for (const [index, { count, cpu, kind }] of world.pending.entries()) {
    objects.push(...pods(`app${index}`, count, { cpu: `${cpu}m`, spec: CONSTRAINTS[kind](`app${index}`) }));
  }
  return { objects, groups, flags: [...AT_ONCE, ...world.flags] } satisfies Situation;
}

function forAnyWorld(check: (situation: ReturnType<typeof situationOf>, world: World) => void) {
  fc.assert(
    fc.property(worlds, (world) => {
      check(situationOf(world), world);
    }),
    RUNS,
  );
}

describe('any plan', () => {
  it('gives every node and unbound pod one verdict, with a message and a remedy', () => {
    forAnyWorld((situation, world) => {
      const { plan } = planFor(situation);
      expect(plan.nodes).toHaveLength(sumBy(world.groups, ({ nodes }) => nodes.length));
      expect(plan.pods).toHaveLength(sumBy(world.pending, ({ count }) => count));
      expect([...plan.nodes, ...plan.pods].filter(({ message, remedy }) => !message || !remedy)).toEqual([]);
    });
  });

  it('keeps every group within its bounds, counting drains under way', () => {
    forAnyWorld((situation) => {
      const { plan, added, cancelled } = planFor(situation);
      for (const { name, desiredCapacity, minSize, maxSize } of situation.groups) {
        const started = [...plan.drains, ...plan.replacements].filter((removal) => removal.group === name).length;
        const running = plan.adoptions.filter(
          (removal) => removal.group === name && !cancelled.includes(removal.node),
        ).length;
        expect(desiredCapacity + (added[name] ?? 0)).toBeLessThanOrEqual(maxSize);
        if (started > 0) expect(desiredCapacity - started - running).toBeGreaterThanOrEqual(minSize);
      }
    });
  });

  it('never removes a node that is blocked or awaited, nor more CPU than is spare', () => {
    forAnyWorld((situation, world) => {
      const { plan, drained, replaced } = planFor(situation);
      const kept = [
        ...plan.pods.map((verdict) => verdict.node),
        ...situation.objects.map(({ metadata }) => /(.*)-bare/.exec(metadata.name)?.[1]),
      ];
      expect([...drained, ...replaced].filter((name) => kept.includes(name))).toEqual([]);

      const nodes = world.groups.flatMap(({ cores, nodes: members }, groupIndex) =>
        members.map((member, index) => ({ ...member, cores, name: `g${groupIndex}n${index}` })),
      );
      const lasting = nodes.filter(
        ({ name, kind }) => kind !== 'draining' || plan.cancelledDrains.some((drain) => drain.node === name),
      );
      const room = sumBy(lasting, ({ name, cores }) => (drained.includes(name) ? 0 : 1000 * cores));
      expect(room).toBeGreaterThanOrEqual(sumBy(lasting, ({ loads }) => sumBy(loads, (cpu) => cpu)));
    });
  });

  it('buys for like pods once: with its scale-ups and cancellations applied, and no memory, it buys no more', () => {
    forAnyWorld((_, world) => {
      const pending = world.pending.filter(({ kind }) => kind !== 'spread').slice(0, 1);
      const situation = situationOf({ ...world, pending });
      const flags = situation.flags.filter((flag) => flag !== '--consolidation=replace');
      const { added, cancelled } = planFor({ ...situation, flags });
      const objects = situation.objects.map((each) =>
        cancelled.includes(each.metadata.name) ? { ...each, spec: { ...each.spec, taints: [] } } : each,
      );
      const groups = situation.groups.map((each) => ({
        ...each,
        desiredCapacity: each.desiredCapacity + (added[each.name] ?? 0),
      }));
      expect(planFor({ objects, groups, flags }).added).toEqual({});
    });
  });

  it('does not depend on the order of nodes and groups', () => {
    forAnyWorld((situation) => {
      const nodes = situation.objects.filter(({ kind }) => kind === 'Node');
      const objects = [...situation.objects.filter(({ kind }) => kind !== 'Node'), ...nodes.toReversed()];
      expect(planFor({ ...situation, objects, groups: situation.groups.toReversed() }).plan).toEqual(
        planFor(situation).plan,
      );
    });
  });

  it('has nothing new to remember while nothing changes', () => {
    forAnyWorld((situation) => {
      const { memory } = planFor(situation);
      expect(planFor({ ...situation, memory, nowMs: minutesFromNow(1) }).memory).toEqual(memory);
    });
  });
});
