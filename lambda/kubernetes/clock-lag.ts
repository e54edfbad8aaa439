import type { Cluster, Lease } from '../model/cluster.js';
import type { Node } from '../model/node.js';
import type { Pod } from '../model/pod.js';
import { HOUR_MS, SECOND_MS } from '../model/time.js';

/** The `Date` header is cut to the second, so a smaller lag is no evidence. */
const NOISE_MS = 2 * SECOND_MS;
/** What a slow replica stamped stays in the cluster after it has stopped answering, or its clock has been set. */
const MEMORY_MS = HOUR_MS;

/**
 * How far the slowest API server's clock is behind Ebbtide's. Every time that is read from the cluster is moved later by
 * that much, so that no deadline seems to have passed too soon. None is moved earlier for a clock that is ahead: another
 * replica, a kubelet or Cluster Autoscaler may have stamped it, and a time that is too late only makes Ebbtide wait.
 */
export class ClockLag {
  private lagMs = 0;
  private measuredAtMs = -Infinity;

  /** The server stamped its reply after `sentAtMs`, so a slow request cannot make it seem further behind than it is. */
  measure(sentAtMs: number, repliedAtServerMs: number): void {
    const lagMs = sentAtMs - repliedAtServerMs;
    if (lagMs <= this.lagMs && sentAtMs < this.measuredAtMs + MEMORY_MS) return;
    this.lagMs = lagMs > NOISE_MS ? lagMs : 0;
    this.measuredAtMs = sentAtMs;
  }

  correctPods(pods: readonly Pod[]): readonly Pod[] {
    const { lagMs } = this;
    if (lagMs === 0) return pods;
    return pods.map((pod) => ({
      ...pod,
      createdAtMs: pod.createdAtMs + lagMs,
      deletionDeadlineMs: pod.deletionDeadlineMs === undefined ? undefined : pod.deletionDeadlineMs + lagMs,
    }));
  }

  correctNodes(nodes: readonly Node[]): readonly Node[] {
    const { lagMs } = this;
    if (lagMs === 0) return nodes;
    return nodes.map((node) => ({
      ...node,
      createdAtMs: node.createdAtMs + lagMs,
      readyChangedAtMs: node.readyChangedAtMs + lagMs,
    }));
  }

  correctLease(lease: Lease): Lease {
    return { ...lease, renewedAtMs: lease.renewedAtMs + this.lagMs };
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
