import { REGION } from '../account/types.js';
import { SAFE_TO_EVICT, ZONE } from '../cluster/facts.js';
import { CSI_NODE_PLUGIN } from '../cluster/volumes.js';
import { isDeployment, TOLERATE_EVERYTHING, type Workload } from '../cluster/workload.js';
import type { Random } from '../random.js';
import type { World } from '../world.js';
import { BATCH_POOL } from './set-up.js';
import { strikeWorkload } from './workload-troubles.js';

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
    { name: 'zonal', cpu: random.pick([0.6, 2.5]), nodeSelector: { [ZONE]: `${REGION}b` } },
    { name: 'database', kind: 'StatefulSet', cpu: 0.9, volume },
    { name: 'nominated', cpu: 0.6, nominatedSeconds: random.pick([3, 40, 150]) },
    { name: 'job', kind: 'Job', cpu: 1.2, runSeconds: random.integer(30, 400) },
    { name: 'retryable', kind: 'Job', cpu: 0.4, runSeconds: 900, annotations: { [SAFE_TO_EVICT]: 'true' } },
    { name: 'script', kind: 'Pod', restartPolicy: 'OnFailure', cpu: 0.2, runSeconds: random.integer(200, 1500) },
    { name: 'batch', cpu: 1.5, nodeSelector: BATCH_POOL, tolerations: [{ key: 'pool', operator: 'Exists' }] },
    { name: 'tolerant', cpu: 0.2, tolerations: TOLERATE_EVERYTHING },
    { name: 'pinned', cpu: 0.2, annotations: { [SAFE_TO_EVICT]: 'false' } },
    { name: 'consenting', cpu: 0.3, annotations: { [SAFE_TO_EVICT]: 'true' } },
    { name: 'finalized', cpu: 0.3, hasFinalizer: true },
    { name: 'bare', kind: 'Pod', cpu: 0.2 },
    { name: 'expendable', cpu: 0.5, priority: -100 },
    { name: 'giant', cpu: 40 },
  ];
}

/** The pods of other schedulers: one with quotas, and one that does not run. */
function queuedWorkloads(random: Random): Workload[] {
  const waitSeconds = random.pick([20, 240, Infinity]);
  const queue = { schedulerName: 'yunikorn', reason: 'SchedulingSkipped', waitSeconds };
  return [
    { name: 'queued', cpu: random.pick([0.5, 3]), priority: random.pick([0, 100]), queue },
    { name: 'forgotten', cpu: 3.2, queue: { schedulerName: 'absent', waitSeconds: Infinity } },
  ];
}

/** A workload that states its replicas is never resized. */
function singleReplicas(random: Random): Workload[] {
  const obstacle = random.pick<Partial<Workload>>([
    { deployment: { isRecreate: true } },
    { deployment: { maxUnavailable: 1 } },
    { deployment: { ownerKind: 'Database' } },
    { deployment: { isPaused: true } },
    { deployment: { annotations: { 'ebbtide/restart': 'false' } } },
    { volume: {} },
  ]);
  return [
    { name: 'single', cpu: 0.4, replicas: 1 },
    { name: 'unrestartable', cpu: 0.3, replicas: 1, ...obstacle },
  ];
}

/** A random set of workloads, which grow, shrink and get into trouble at random. */
export class Load {
  private readonly web: Workload;
  private readonly workloads: readonly Workload[];
  private readonly troubleChance: number;

  constructor(
    private readonly world: World,
    private readonly random: Random,
  ) {
    const slowToStart = (workload: Workload): Workload => ({ ...workload, readySeconds: random.pick([0, 0, 20, 90]) });
    this.web = slowToStart({ name: 'web', cpu: random.pick([0.5, 1, 1.7, 3]) });
    const others = [
      ...unusualWorkloads(random).filter(() => random.chance(0.2)),
      ...singleReplicas(random).filter(() => random.chance(0.35)),
      ...queuedWorkloads(random).filter(() => random.chance(0.2)),
    ];
    this.workloads = [this.web, this.web, ...others.map(slowToStart)];
    this.troubleChance = random.pick([0, 0.15, 0.4]);
    world.apply(...DAEMON_SETS.filter(() => random.chance(0.6)));
    for (const workload of new Set(this.workloads)) {
      world.apply({ ...workload, replicas: 0 });
      this.resize(workload);
    }
  }

  shift(): void {
    const { world, random } = this;
    const workload = random.pick(this.workloads);
    if (workload === undefined) return;
    const isService = isDeployment(workload) || workload.kind === 'StatefulSet';
    if (isService && random.chance(this.troubleChance)) strikeWorkload({ world, random, workload });
    else this.resize(workload);
  }

  surge(): void {
    this.resize(this.web, this.random.integer(MAX_WEB_REPLICAS, MAX_WEB_REPLICAS + 4));
  }

  private randomSize(workload: Workload): number {
    const { random } = this;
    return random.chance(0.3) ? random.integer(0, 1) : random.integer(1, workload === this.web ? MAX_WEB_REPLICAS : 4);
  }

  private resize(workload: Workload, replicas = workload.replicas ?? this.randomSize(workload)): void {
    const { world, random } = this;
    world.trace.note(`LOAD ${workload.name} x${replicas}`);
    world.scale(workload.name, replicas);
    if (workload.name === 'guarded') world.setBudget(workload.name, Math.max(0, replicas - random.integer(0, 2)));
  }
}
