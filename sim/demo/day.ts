import { HOUR_MS, MINUTE_MS, SECOND_MS } from '../../lambda/model/time.js';
import { TEMPLATE_TAG_PREFIX } from '../../lambda/model/well-known.js';
import type { DrainInput } from '../../lambda/ports/services.js';
import type { GroupSpec } from '../account/types.js';
import type { Workload } from '../cluster/workload.js';
import type { World, WorldOptions } from '../world.js';
import { playMaintenance } from './maintenance.js';

const MIDNIGHT_MS = Date.parse('2026-06-01T00:00:00Z');

function at(hours: number, minutes: number): number {
  return MIDNIGHT_MS + hours * HOUR_MS + minutes * MINUTE_MS;
}

export const DAY_ENDS_AT_MS = at(16, 30);
/** The long drain is running, and the undrainable node is there. */
export const PLAN_AT_MS = at(14, 0);

function dedicatedGroup(name: string, instanceType: string): GroupSpec {
  const tags = {
    [`${TEMPLATE_TAG_PREFIX}label/pool`]: name,
    [`${TEMPLATE_TAG_PREFIX}taint/pool`]: `${name}:NoSchedule`,
  };
  return { name, instanceType, tags, desiredCapacity: 0, maxSize: 6 };
}

function inGroup(name: string): Pick<Workload, 'nodeSelector' | 'tolerations'> {
  return { nodeSelector: { pool: name }, tolerations: [{ key: 'pool', value: name }] };
}

export const MORNING = {
  startAtMs: at(9, 0),
  groups: [
    { name: 'general', instanceType: 'm5.xlarge', minSize: 2, desiredCapacity: 2, maxSize: 12 },
    dedicatedGroup('media', 'c5.xlarge'),
    dedicatedGroup('data', 'r5.xlarge'),
  ],
  workloads: [
    { name: 'log-agent', kind: 'DaemonSet', cpu: 0.1, memoryGib: 0.125 },
    { name: 'web', replicas: 6, cpu: 0.9, memoryGib: 2, readySeconds: 30 },
  ],
} satisfies WorldOptions;

/** An operator's action or a failure. Ebbtide's response is not scripted. */
export interface Step {
  readonly atMs: number;
  /** `tell` is called at the moment that the thing happens. */
  play(world: World, tell: (message: string) => void): void;
}

function deploy(atMs: number, message: string, ...workloads: readonly Workload[]): Step {
  return {
    atMs,
    play(world, tell) {
      world.apply(...workloads);
      tell(message);
    },
  };
}

function scaleWeb(atMs: number, why: string, replicas: number): Step {
  return {
    atMs,
    play(world, tell) {
      tell(`${why}: web goes from ${world.pods('web').length} pods to ${replicas}.`);
      world.scale('web', replicas);
    },
  };
}

function mediaJob(name: string, replicas: number, cpu: number, runMinutes: number): Workload {
  return { name, kind: 'Job', replicas, cpu, runSeconds: (runMinutes * MINUTE_MS) / SECOND_MS, ...inGroup('media') };
}

/** Stops the execution too, or Step Functions would simply try the step again. */
function crashNextDrain(atMs: number): Step {
  return {
    atMs,
    play({ gate, autoscaler }, tell) {
      const stopIntercepting = gate.intercept(({ operation, subject, run }) => {
        if (operation !== 'evict pods') return undefined;
        stopIntercepting();
        const { stepFunctions } = autoscaler;
        const { removalId } = run.event as DrainInput;
        const execution = stepFunctions.running().find(({ input }) => input.includes(removalId));
        if (execution) stepFunctions.stop(execution);
        tell(`A crash: the drain's Lambda and its execution are killed while evicting ${subject}.`);
        return 'crash-after';
      });
    },
  };
}

export const STEPS: readonly Step[] = [
  scaleWeb(at(9, 20), 'A burst', 27),
  scaleWeb(at(10, 0), 'The burst is over', 7),
  crashNextDrain(at(10, 0)),
  deploy(at(10, 30), 'Someone starts a pod with no controller, and forgets it.', {
    name: 'notebook',
    kind: 'Pod',
    memoryGib: 8,
    ...inGroup('data'),
  }),
  deploy(
    at(11, 0),
    'Three transcoders start, each with a grace period of 3 h, beside a 30-minute job.',
    mediaJob('ingest', 3, 2.4, 30),
    {
      name: 'transcoder',
      replicas: 3,
      cpu: 1.2,
      graceSeconds: (3 * HOUR_MS) / SECOND_MS,
      shutdownSeconds: Infinity,
      ...inGroup('media'),
    },
  ),
  deploy(at(12, 30), 'A 2-core job arrives.', mediaJob('thumbnails', 1, 2, 180)),
  deploy(at(13, 15), 'A 3.5-core job arrives.', mediaJob('master', 1, 3.5, 135)),
  deploy(
    at(14, 50),
    'A checkout service starts with one replica, beside a 25-minute report.',
    { name: 'checkout', cpu: 0.1, readySeconds: 60 },
    { name: 'report', kind: 'Job', cpu: 0.1, runSeconds: (25 * MINUTE_MS) / SECOND_MS },
  ),
  {
    atMs: at(14, 55),
    play: (world, tell) => playMaintenance(world, tell, { group: 'general', services: ['web', 'checkout'] }),
  },
  deploy(at(16, 0), 'A database starts, and its volume takes 25 minutes to provision.', {
    name: 'db',
    kind: 'StatefulSet',
    cpu: 3,
    memoryGib: 24,
    volume: { provisionSeconds: (25 * MINUTE_MS) / SECOND_MS },
    ...inGroup('data'),
  }),
];
