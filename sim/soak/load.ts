import { CSI_NODE_PLUGIN } from '../cluster/volumes.js';
import { TOLERATE_EVERYTHING, type Workload } from '../cluster/workload.js';
import type { Random } from '../random.js';
import type { World } from '../world.js';
import { BATCH_POOL } from './set-up.js';

const MAX_WEB_REPLICAS = 10;

const DAEMON_SETS: readonly Workload[] = [
  { name: 'logs', kind: 'DaemonSet', cpu: 0.1, memoryGib: 0.2 },
  { name: CSI_NODE_PLUGIN, kind: 'DaemonSet', cpu: 0.05, memoryGib: 0.1 },
];

function unusualWorkloads(random: Random): Workload[] {
  const volume = { provisionSeconds: random.pick([5, 90, 720]), detachSeconds: random.pick([5, 20, 200]) };
  return [
    { name: 'guarded', cpu: 0.5 },
    { name: 'stubborn', cpu: 0.7, graceSeconds: random.pick([60, 300, 600]), shutdownSeconds: Infinity },
    { name: 'hungry', cpu: 0.3, memoryGib: 5 },
    { name: 'apart', cpu: 0.4, isOnePerNode: true },
    { name: 'spread', cpu: 0.8, isSpreadOverZones: true },
    { name: 'database', kind: 'StatefulSet', cpu: 0.9, volume },
    { name: 'nominated', cpu: 0.6, nominatedSeconds: random.pick([3, 40, 150]) },
    { name: 'job', kind: 'Job', cpu: 1.2, runSeconds: random.integer(30, 400) },
    { name: 'batch', cpu: 1.5, nodeSelector: BATCH_POOL, tolerations: [{ key: 'pool', operator: 'Exists' }] },
    { name: 'tolerant', cpu: 0.2, tolerations: TOLERATE_EVERYTHING },
    { name: 'pinned', cpu: 0.2, annotations: { 'cluster-autoscaler.kubernetes.io/safe-to-evict': 'false' } },
    { name: 'finalized', cpu: 0.3, hasFinalizer: true },
    { name: 'bare', kind: 'Pod', cpu: 0.2 },
    { name: 'expendable', cpu: 0.5, priority: -100 },
    { name: 'giant', cpu: 40 },
  ];
}

/** A random set of workloads, each of which grows and shrinks at random. */
export class Load {
  private readonly web: Workload;
  private readonly workloads: readonly Workload[];

  constructor(
    private readonly world: World,
    private readonly random: Random,
  ) {
    this.web = { name: 'web', cpu: random.pick([0.5, 1, 1.7, 3]) };
    this.workloads = [this.web, this.web, ...unusualWorkloads(random).filter(() => random.chance(0.22))];
    world.apply(...DAEMON_SETS.filter(() => random.chance(0.6)));
    for (const workload of new Set(this.workloads)) this.resize(workload);
  }

  shift(): void {
    const workload = this.random.pick(this.workloads);
    if (workload) this.resize(workload);
  }

  surge(): void {
    this.resize(this.web, this.random.integer(MAX_WEB_REPLICAS, MAX_WEB_REPLICAS + 4));
  }

  private randomSize(workload: Workload): number {
    const { random } = this;
    return random.chance(0.3) ? random.integer(0, 1) : random.integer(1, workload === this.web ? MAX_WEB_REPLICAS : 4);
  }

  private resize(workload: Workload, replicas = this.randomSize(workload)): void {
    const { world, random } = this;
    world.trace.note(`LOAD ${workload.name} x${replicas}`);
    world.apply({ ...workload, replicas });
    if (workload.name === 'guarded') world.setBudget(workload.name, Math.max(0, replicas - random.integer(0, 2)));
  }
}
