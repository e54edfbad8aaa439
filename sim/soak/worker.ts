import { runSeed } from './seed.js';

export interface Job {
  readonly seed: number;
  readonly wantsTrace: boolean;
}

export interface Report {
  readonly failure: string | undefined;
  readonly trace: string;
  /** Counts what happened, to show that the soak exercised something. */
  readonly happenings: readonly string[];
}

const COUNTED_EVENTS = new Set([
  'scale-up',
  'capacity-withdrawn',
  'pod-evicted',
  'workload-restarted',
  'restart-undone',
  'drain-resumed',
  'stand-down',
]);

async function work({ seed, wantsTrace }: Job): Promise<Report> {
  const { world, failure } = await runSeed(seed);
  const happenings = [
    ...world.log.map(({ event }) => event).filter((event) => COUNTED_EVENTS.has(event)),
    ...world.records.all().map(({ cause, phase }) => `drain ${phase}: ${cause}`),
  ];
  return { failure, happenings, trace: wantsTrace ? world.trace.format() : '' };
}

process.on('message', (job: Job) => void work(job).then((report) => process.send?.(report)));
