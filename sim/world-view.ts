import type { EmbeddedAccount } from './account/account.js';
import type { EmbeddedCluster } from './cluster/cluster.js';
import type { PodObject } from './cluster/objects.js';
import type { Machines } from './machines.js';
import type { RecordLog } from './record-log.js';
import type { Autoscaler } from './runtime/autoscaler.js';
import type { Gate } from './runtime/gate.js';
import type { Trace } from './trace.js';
import type { VirtualClock } from './virtual-clock.js';

/** What an observer sees of a world. The referee listens to the audit log only for P15, which is about what is said. */
export interface WorldView {
  readonly clock: VirtualClock;
  readonly trace: Trace;
  readonly cluster: EmbeddedCluster;
  readonly reachedCluster: EmbeddedCluster;
  readonly account: EmbeddedAccount;
  readonly machines: Machines;
  readonly gate: Gate;
  readonly autoscaler: Autoscaler;
  readonly records: RecordLog;
  pendingPods(): PodObject[];
  desired(group: string): number;
}
