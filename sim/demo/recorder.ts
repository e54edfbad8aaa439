import { isOpen, type DeletionRecord } from '../../lambda/model/record.js';
import { MINUTE_MS } from '../../lambda/model/time.js';
import { isFinished, sizeOf, totalRequests } from '../cluster/facts.js';
import { onEviction, PodWaits } from '../measures.js';
import type { World } from '../world.js';
import type { DemoSummary, DrainSpan, Sample } from './result.js';

const SAMPLE_INTERVAL_MS = MINUTE_MS;

function outcomeOf(record: DeletionRecord): DrainSpan['outcome'] {
  if (isOpen(record)) return 'running';
  return record.phase === 'done' ? 'terminated' : 'cancelled';
}

/** Measures the day from the cluster, the account and the table, and not from Ebbtide's log. */
export class Recorder {
  readonly samples: Sample[] = [];
  private readonly waits: PodWaits;
  private readonly counts = { nodesLaunched: 0, nodesRemoved: 0, podsEvicted: 0, crashes: 0 };

  constructor(private readonly world: World) {
    const { counts } = this;
    this.waits = new PodWaits(world.cluster.store);
    world.account.on('instance-launched', () => counts.nodesLaunched++);
    world.account.on('instance-terminated', () => counts.nodesRemoved++);
    onEviction(world, () => counts.podsEvicted++);
    world.autoscaler.listen({ ended: ({ ending }) => (counts.crashes += Number(ending === 'crashed')) });
    this.keepSampling();
  }

  drains(): DrainSpan[] {
    return this.world.records.all().map((record) => ({
      node: record.node?.name ?? record.instanceId,
      group: record.group,
      cause: record.cause,
      startedAtMs: record.createdAtMs,
      endedAtMs: record.closedAtMs ?? this.world.clock.nowMs(),
      outcome: outcomeOf(record),
    }));
  }

  summary(): DemoSummary {
    const drains = this.drains();
    return {
      ...this.counts,
      iterations: this.world.autoscaler.usage.invocations.iteration,
      peakNodes: Math.max(...this.samples.map(({ nodes }) => nodes)),
      drainsCancelled: drains.filter(({ outcome }) => outcome === 'cancelled').length,
      longestDrainMs: Math.max(0, ...drains.map(({ startedAtMs, endedAtMs }) => endedAtMs - startedAtMs)),
      longestPendingMs: Math.max(0, ...this.waits.allMs()),
      violations: this.world.referee.violations,
    };
  }

  private keepSampling(): void {
    const { clock, cluster } = this.world;
    const nodes = cluster.store.nodes.all();
    this.samples.push({
      atMs: clock.nowMs(),
      demandCores: totalRequests(cluster.store.pods.all().filter((pod) => !isFinished(pod))).millicores / 1000,
      capacityCores: nodes.reduce((sum, { status }) => sum + sizeOf(status.allocatable).millicores, 0) / 1000,
      nodes: nodes.length,
      pendingPods: cluster.store.unboundPods().length,
    });
    clock.schedule(SAMPLE_INTERVAL_MS, () => {
      this.keepSampling();
    });
  }
}
