import { defaultSettings } from '../../lambda/config/defaults.js';
import { parseFlags } from '../../lambda/config/flags.js';
import { sumBy } from '../../lambda/model/collections.js';
import { HOUR_MS, MINUTE_MS, SECOND_MS } from '../../lambda/model/time.js';
import type { Workload } from '../../sim/cluster/workload.js';
import { PodWaits } from '../../sim/measures.js';
import { CLUSTER_NAME, World } from '../../sim/world.js';
import { changesOf } from './demand.js';
import { meterDollars, meterEvictions, meterLostWork } from './meters.js';
import { TRACE_SECONDS, type Row } from './read.js';

export interface TraceFigures {
  readonly dollars: number;
  readonly pendingPodSeconds: number;
  readonly evictions: number;
  readonly lostJobCoreHours: number;
  /** The promises that the referee saw broken. */
  readonly violations: readonly string[];
}

const WARM_UP_MS = HOUR_MS;
const INSTANCE_TYPES = {
  small: 'm5.large',
  general: 'm5.2xlarge',
  large: 'm5.4xlarge',
  compute: 'c5.2xlarge',
  memory: 'r5.xlarge',
};
const MAX_GROUP_SIZE = 1000;
const NODE_AGENTS: Workload = { name: 'agents', kind: 'DaemonSet', cpu: 0.2, memoryGib: 0.4 };

/** An empty cluster, to which the trace's pods will come. */
export function worldFor(trace: readonly Row[], flags: readonly string[]): World {
  const { settings } = parseFlags(flags, {
    ...defaultSettings(CLUSTER_NAME),
    clusterKind: 'eks',
    scanIntervalMs: MINUTE_MS,
    // The status ConfigMap affects no decision, and writing it takes a tenth of the run.
    writeStatusConfigMap: false,
  });
  const sizes = { minSize: 0, desiredCapacity: 0, maxSize: MAX_GROUP_SIZE };
  const groups = Object.entries(INSTANCE_TYPES).map(([name, instanceType]) => ({ name, instanceType, ...sizes }));
  const world = new World({ groups, workloads: [NODE_AGENTS], settings, collectsViolations: true });
  for (const { atSeconds, workload } of changesOf(trace)) {
    world.clock.schedule(atSeconds * SECOND_MS, () => {
      world.apply(workload);
    });
  }
  return world;
}

/** The first hour is not measured, so that the figures do not begin with an empty cluster. The referee watches all of it. */
export async function play(world: World, durationMs = TRACE_SECONDS * SECOND_MS - WARM_UP_MS): Promise<TraceFigures> {
  const [dollars, lostWork] = [meterDollars(world), meterLostWork(world)];
  await world.run(WARM_UP_MS);
  const warmUp = { dollars: dollars(), lostWork: lostWork() };
  const waits = new PodWaits(world.cluster.store);
  const evictions = meterEvictions(world);
  await world.run(durationMs);
  return {
    dollars: dollars() - warmUp.dollars,
    pendingPodSeconds: sumBy(waits.allMs(), (waitMs) => waitMs / SECOND_MS),
    evictions: evictions(),
    lostJobCoreHours: lostWork() - warmUp.lostWork,
    violations: world.referee.violations,
  };
}
