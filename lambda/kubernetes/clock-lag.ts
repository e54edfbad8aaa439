import type { Cluster, Lease } from '../model/cluster.js';
import type { Node } from '../model/node.js';
import type { Pod } from '../model/pod.js';
import { HOUR_MS, MINUTE_MS, SECOND_MS } from '../model/time.js';

/** The `Date` header is cut to the second, so a smaller lag is no evidence. */
const NOISE_MS = 2 * SECOND_MS;
/** What a slow replica stamped stays in the cluster after it has stopped answering, or its clock has been set. */
const MEMORY_MS = HOUR_MS;
/** A lease that is held is stamped anew every few seconds. An older lag could only make a lapsed one seem held. */
const LEASE_MEMORY_MS = MINUTE_MS;

/** The largest lag that was measured within a span of time. */
class PeakLag {
  lagMs = 0;
  private measuredAtMs = -Infinity;

  constructor(private readonly memoryMs: number) {}

  add(lagMs: number, atMs: number): void {
    if (atMs >= this.measuredAtMs + this.memoryMs) this.lagMs = 0;
    if (lagMs <= NOISE_MS || lagMs < this.lagMs - NOISE_MS) return;
    this.lagMs = Math.max(this.lagMs, lagMs);
    this.measuredAtMs = atMs;
  }
}

/**
 * How far the slowest API server's clock is behind Ebbtide's. Every time that is read from the cluster is moved later by
 * that much, so that no deadline seems to have passed too soon. None is moved earlier for a clock that is ahead: another
 * replica, a kubelet or Cluster Autoscaler may have stamped it, and a time that is too late only makes Ebbtide wait.
 */
export class ClockLag {
  private readonly lasting = new PeakLag(MEMORY_MS);
  private readonly recent = new PeakLag(LEASE_MEMORY_MS);

  /** The server stamped its reply after `sentAtMs`, so a slow request cannot make it seem further behind than it is. */
  measure(sentAtMs: number, repliedAtServerMs: number): void {
    for (const peak of [this.lasting, this.recent]) peak.add(sentAtMs - repliedAtServerMs, sentAtMs);
  }

  correctPods(pods: readonly Pod[]): readonly Pod[] {
    const { lagMs } = this.lasting;
    if (lagMs === 0) return pods;
    return pods.map((pod) => ({
      ...pod,
      createdAtMs: pod.createdAtMs + lagMs,
      deletionDeadlineMs: pod.deletionDeadlineMs === undefined ? undefined : pod.deletionDeadlineMs + lagMs,
    }));
  }

  correctNodes(nodes: readonly Node[]): readonly Node[] {
    const { lagMs } = this.lasting;
    if (lagMs === 0) return nodes;
    return nodes.map((node) => ({
      ...node,
      createdAtMs: node.createdAtMs + lagMs,
      readyChangedAtMs: node.readyChangedAtMs + lagMs,
    }));
  }

  correctLease(lease: Lease): Lease {
    return { ...lease, renewedAtMs: lease.renewedAtMs + this.recent.lagMs };
  }

  correctCluster(cluster: Cluster): Cluster {
    return {
      ...cluster,
      nodes: this.correctNodes(cluster.nodes),
      pods: this.correctPods(cluster.pods),
      leases: cluster.leases.map((lease) => this.correctLease(lease)),
    };
  }
}
