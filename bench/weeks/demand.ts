import { HOUR_MS, MINUTE_MS, SECOND_MS } from '../../lambda/model/time.js';
import type { Workload } from '../../sim/cluster/workload.js';
import type { Random } from '../../sim/random.js';

const DAY_MS = 24 * HOUR_MS;
export const WEEK_MS = 7 * DAY_MS;
/** Simulated before the week begins, so that the week does not begin with an empty cluster. */
export const WARM_UP_MS = HOUR_MS;

/** A workload is created, or resized, this long after Monday's midnight. */
export interface Change {
  readonly atMs: number;
  readonly workload: Workload & Required<Pick<Workload, 'replicas' | 'cpu' | 'memoryGib'>>;
}

function everyStep(stepMs: number): number[] {
  return Array.from({ length: (WARM_UP_MS + WEEK_MS) / stepMs }, (_, index) => index * stepMs - WARM_UP_MS);
}

function hourOf(atMs: number): number {
  return ((atMs + WEEK_MS) % DAY_MS) / HOUR_MS;
}

function isWeekend(atMs: number): boolean {
  return (atMs + WEEK_MS) % WEEK_MS >= 5 * DAY_MS;
}

export function steady(...workloads: readonly Change['workload'][]): Change[] {
  return workloads.map((workload) => ({ atMs: -WARM_UP_MS, workload }));
}

const SERVICES = [
  { name: 'frontend', peakReplicas: 48, cpu: 0.5, memoryGib: 1 },
  { name: 'api', peakReplicas: 40, cpu: 1, memoryGib: 2 },
  { name: 'search', peakReplicas: 12, cpu: 1, memoryGib: 6 },
  { name: 'images', peakReplicas: 10, cpu: 2, memoryGib: 2 },
];
const RESIZE_INTERVAL_MS = 5 * MINUTE_MS;
/** A HorizontalPodAutoscaler ignores a difference within this share. */
const RESIZE_TOLERANCE = 0.1;

/** 30% of the peak at 03:00 and all of it at 15:00, and 70% of that at the weekend. */
function trafficShare(atMs: number): number {
  return (0.65 + 0.35 * Math.cos((2 * Math.PI * (hourOf(atMs) - 15)) / 24)) * (isWeekend(atMs) ? 0.7 : 1);
}

/** Four services that follow the day, each with noise of its own that wanders by about 7%. */
export function webTraffic(random: Random, scale: number): Change[] {
  return SERVICES.flatMap(({ peakReplicas, ...service }) => {
    let [noise, replicas] = [0, 0];
    return everyStep(RESIZE_INTERVAL_MS).flatMap((atMs): Change[] => {
      noise = 0.9 * noise + 0.1 * (random.fraction() - 0.5);
      const wanted = peakReplicas * scale * trafficShare(atMs) * (1 + noise);
      if (Math.abs(wanted - replicas) <= RESIZE_TOLERANCE * replicas || Math.ceil(wanted) === replicas) return [];
      replicas = Math.ceil(wanted);
      return [{ atMs, workload: { ...service, replicas, shutdownSeconds: 10 } }];
    });
  });
}

interface JobKind extends Pick<Change['workload'], 'name' | 'cpu' | 'memoryGib' | 'annotations'> {
  readonly podsPerShard: readonly [number, number];
  readonly minutes: readonly [number, number];
}

const NEVER_EVICT = { 'cluster-autoscaler.kubernetes.io/safe-to-evict': 'false' };
const BUILD: JobKind = {
  name: 'build',
  cpu: 2,
  memoryGib: 4,
  podsPerShard: [1, 3],
  minutes: [8, 30],
  annotations: NEVER_EVICT,
};
const ETL: JobKind = { name: 'etl', cpu: 1, memoryGib: 7, podsPerShard: [2, 6], minutes: [30, 90] };
const RENDER: JobKind = { name: 'render', cpu: 3.5, memoryGib: 6, podsPerShard: [1, 5], minutes: [45, 180] };
const SHARDS = 3;
const NIGHTLY_HOUR = 2;
const NIGHTLY_JOBS = [ETL, ETL, ETL, RENDER];

/** The Job's pods end at different times, which leaves stragglers. An evicted pod restarts from the beginning. */
function job(random: Random, { podsPerShard, minutes, ...kind }: JobKind, atMs: number): Change[] {
  return Array.from({ length: SHARDS }, () => {
    const replicas = random.integer(...podsPerShard);
    const runSeconds = (random.integer(...minutes) * MINUTE_MS) / SECOND_MS;
    return { atMs, workload: { ...kind, kind: 'Job', replicas, runSeconds } };
  });
}

/** Jobs come at random, two an hour in office hours and one in three hours otherwise, and four at once each night. */
export function batchJobs(random: Random, scale: number): Change[] {
  const shards = everyStep(MINUTE_MS).flatMap((atMs) => {
    const isOfficeHour = !isWeekend(atMs) && hourOf(atMs) >= 8 && hourOf(atMs) < 18;
    const hasArrival = random.chance((scale * (isOfficeHour ? 2 : 1 / 3)) / 60);
    const kinds = [
      ...(hasArrival ? [random.pick([BUILD, BUILD, ETL, RENDER])] : []),
      ...(hourOf(atMs) === NIGHTLY_HOUR ? NIGHTLY_JOBS.slice(0, NIGHTLY_JOBS.length * scale) : []),
    ];
    return kinds.flatMap((kind) => job(random, kind, atMs));
  });
  return shards.map(({ atMs, workload }, index) => ({
    atMs,
    workload: { ...workload, name: `${workload.name}-${index}` },
  }));
}
