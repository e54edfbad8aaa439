import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import type { Cluster } from '../../lambda/model/cluster.js';
import type { Node } from '../../lambda/model/node.js';
import { NO_NEEDS, type Pod } from '../../lambda/model/pod.js';
import { type NodePool, Simulation } from '../../lambda/scheduling/simulation.js';
import { antiAffinity, clusterOf, HOSTNAME, node, pod, spread } from '../support/objects.js';
import { randomCluster } from './random-cluster.js';

const KINDS = [
  'place',
  'place',
  'unplace',
  'addNode',
  'updateNode',
  'leave',
  'join',
  'mark',
  'rollback',
  'ask',
] as const;
const moves = fc.array(fc.tuple(fc.constantFrom(...KINDS), fc.nat(999), fc.nat(999)), { maxLength: 80, size: 'max' });
type Move = [(typeof KINDS)[number], number, number];

const pick = <Item>(items: readonly Item[], index: number) => items[index % items.length]!;
const renamed = (node: Node, name: string): Node => ({ ...node, name, labels: { ...node.labels, [HOSTNAME]: name } });

/** Makes each move in a simulation, and in plain lists from which another can be built. */
class Game {
  readonly simulation: Simulation;
  readonly pool: NodePool;
  readonly pending: Pod[];
  state: { nodes: readonly Node[]; placed: readonly { pod: Pod; on: string }[]; absent: readonly string[] };
  private marks: { checkpoint: number; state: Game['state'] }[] = [];

  constructor(private readonly cluster: Cluster) {
    const placed = cluster.pods.flatMap((pod) => (pod.nodeName ? [{ pod, on: pod.nodeName }] : []));
    this.state = { nodes: cluster.nodes, placed, absent: [] };
    this.pending = cluster.pods.filter((pod) => !pod.nodeName);
    this.simulation = new Simulation(cluster);
    this.pool = this.simulation.createPool(this.names);
  }

  get names() {
    return this.state.nodes.map(({ name }) => name);
  }

  fresh() {
    const pods = this.state.placed.map(({ pod, on }) => ({ ...pod, nodeName: on }));
    return new Simulation({ ...this.cluster, nodes: this.state.nodes, pods });
  }

  verdicts(simulation: Simulation) {
    const rejections = this.pending.flatMap((pod) => this.names.map((name) => simulation.check(pod, name)));
    // Messages hold the counts. But of several pods that repel, any may be the one named.
    return rejections.map((rejection) => (rejection?.reason === 'PodAntiAffinity' ? 'repelled' : rejection?.message));
  }

  play([kind, first, second]: Move) {
    this.state = { ...this.state, ...this.move(kind, first, second) };
  }

  private move(kind: Move[0], first: number, second: number): Partial<Game['state']> | undefined {
    const { simulation, pool, state } = this;
    const pod = pick(this.cluster.pods, first);
    const { name } = pick(state.nodes, second);
    switch (kind) {
      case 'place':
        if (state.placed.some((other) => other.pod === pod && other.on === name)) return;
        simulation.place(pod, name);
        return { placed: [...state.placed, { pod, on: name }] };
      case 'unplace': {
        if (state.placed.length === 0) return;
        const leaving = pick(state.placed, first);
        simulation.unplace(leaving.pod, leaving.on);
        return { placed: state.placed.filter((other) => other !== leaving) };
      }
      case 'addNode': {
        const node = renamed(pick(state.nodes, second), `new-${state.nodes.length}`);
        simulation.addNode(node, [pod]);
        pool.add(node.name);
        return { nodes: [...state.nodes, node], placed: [...state.placed, { pod, on: node.name }] };
      }
      case 'updateNode': {
        const node = renamed(pick(state.nodes, first), name);
        simulation.updateNode(node);
        return { nodes: state.nodes.map((other) => (other.name === name ? node : other)) };
      }
      case 'leave':
        pool.remove(name);
        return { absent: [...state.absent, name] };
      case 'join':
        pool.add(name);
        return { absent: state.absent.filter((other) => other !== name) };
      case 'mark':
        this.marks.push({ checkpoint: simulation.checkpoint(), state });
        return;
      case 'rollback': {
        if (this.marks.length === 0) return;
        this.marks = this.marks.slice(0, (first % this.marks.length) + 1);
        simulation.rollback(this.marks.at(-1)!.checkpoint);
        return this.marks.at(-1)!.state;
      }
      case 'ask':
        // Counts and indexes are built on first use, so they come into being at any point of a game.
        for (const asking of this.pending.slice(first % this.pending.length)) simulation.findNode(asking, pool);
        return;
    }
  }
}

/** With no volumes, resources or ports to stand in the way, so that the topology counts decide. */
function topologyOnly(cluster: Cluster): Cluster {
  const bare = { requests: {}, hostPorts: [], inlineDisks: [] };
  return { ...cluster, pods: cluster.pods.map((pod) => ({ ...pod, claims: [], needs: { ...pod.needs, ...bare } })) };
}

test('topology counts that follow moves and rollbacks judge as a fresh build does', () => {
  fc.assert(
    fc.property(fc.nat(), moves, (seed, played) => {
      const game = new Game(topologyOnly(clusterOf(randomCluster(seed, 25))));
      for (const move of played) game.play(move);
      expect(game.verdicts(game.simulation)).toEqual(game.verdicts(game.fresh()));
    }),
    { numRuns: 100 },
  );
});

test('a rollback to the start restores every verdict, volumes included', () => {
  fc.assert(
    fc.property(fc.nat(), moves, (seed, played) => {
      const cluster = clusterOf(randomCluster(seed, 25));
      const game = new Game(cluster);
      for (const move of [['mark', 0, 0], ...played, ['rollback', 0, 0]] as Move[]) game.play(move);
      expect(game.verdicts(game.simulation)).toEqual(game.verdicts(new Simulation(cluster)));
    }),
    { numRuns: 50 },
  );
});

test.each([
  ['any pods', (cluster: Cluster) => cluster],
  ['pods that only topology keeps off nodes', topologyOnly],
])("a pool's index finds the node that a scan finds, for %s", (_, vary) => {
  fc.assert(
    fc.property(fc.nat(), fc.nat(30), moves, (seed, extraNodes, played) => {
      const game = new Game(vary(clusterOf(randomCluster(seed, 25))));
      for (let index = 0; index < extraNodes; index++) game.play(['addNode', index, index]);
      for (const move of played) {
        game.play(move);
        const { simulation, pool, pending, state } = game;
        const members = game.names.filter((name) => !state.absent.includes(name));
        expect(pool.size).toBe(members.length);
        expect(pending.map((pod) => simulation.findNode(pod, pool))).toEqual(
          pending.map((pod) => members.find((name) => simulation.fits(pod, name))),
        );
      }
    }),
    { numRuns: 20 },
  );
});

describe('a search that every node has refused many times', () => {
  const names = Array.from({ length: 40 }, (_, index) => `n${index}`);
  const labels = { app: 'web' };

  function refusedOften(spec: Record<string, unknown>, extraNodes: ReturnType<typeof node>[]) {
    const running = names.map((name) => pod(`on-${name}`, { node: name, labels }));
    const cluster = clusterOf(
      names.map((name) => node(name)),
      extraNodes,
      running,
      pod('new', { labels, spec }),
    );
    const simulation = new Simulation(cluster);
    const pool = simulation.createPool(cluster.nodes.map(({ name }) => name).filter((name) => name !== 'outside'));
    const named = (name: string) => cluster.pods.find((each) => each.name === name)!;
    const search = () => simulation.findNode(named('new'), pool);
    expect([1, 2, 3, 4, 5].map(search)).toEqual(Array(5).fill(undefined));
    return { simulation, pool, named, search };
  }

  test('finds a node once the emptiest hostname of a spread has caught up', () => {
    const { simulation, pool, named, search } = refusedOften(spread(HOSTNAME, labels), [node('outside')]);
    simulation.place(named('on-n0'), 'outside');
    for (const name of names.slice(0, 20)) simulation.place(named('on-n0'), name);
    expect([search(), pool.size]).toEqual(['n20', 40]);
  });

  test('finds a node once a pod has left another node of the same hostname', () => {
    const twin = node('twin', { labels: { [HOSTNAME]: 'n7' } });
    const { simulation, pool, named, search } = refusedOften(antiAffinity(HOSTNAME, labels), [twin]);
    pool.remove('n7');
    simulation.unplace(named('on-n7'), 'n7');
    expect(search()).toBe('twin');
  });
});

test('pods with one suitability id suit the same nodes', () => {
  fc.assert(
    fc.property(fc.nat(), (seed) => {
      const cluster = clusterOf(randomCluster(seed, 60));
      const simulation = new Simulation(cluster);
      const plain = cluster.pods.map((pod) => ({ ...pod, needs: { ...NO_NEEDS, inlineDisks: pod.needs.inlineDisks } }));
      const byId = new Map<number, boolean[]>();
      for (const pod of [...cluster.pods, ...plain]) {
        const suited = cluster.nodes.map((node) => simulation.suits(pod, node));
        expect(suited).toEqual(byId.get(simulation.suitabilityIdOf(pod)) ?? suited);
        byId.set(simulation.suitabilityIdOf(pod), suited);
      }
    }),
    { numRuns: 40 },
  );
});

test('pods of one shape get the same verdict on every node', () => {
  fc.assert(
    fc.property(fc.nat(), (seed) => {
      const cluster = clusterOf(randomCluster(seed, 25));
      const simulation = new Simulation(cluster);
      const pending = cluster.pods.filter((pod) => !pod.nodeName);
      const relabelled = pending.flatMap((pod) => pending.slice(0, 6).map(({ labels }) => ({ ...pod, labels })));
      const byShape = new Map<number, boolean[]>();
      for (const pod of [...pending, ...relabelled]) {
        const fits = cluster.nodes.map(({ name }) => simulation.fits(pod, name));
        expect(fits).toEqual(byShape.get(simulation.equivalenceIdOf(pod)) ?? fits);
        byShape.set(simulation.equivalenceIdOf(pod), fits);
      }
      expect(byShape.size).toBeLessThan(pending.length + relabelled.length);
    }),
    { numRuns: 15 },
  );
});
