import { HOUR_MS } from '../../lambda/model/time.js';
import type { Strings } from '../../sim/cluster/objects.js';
import type { Workload } from '../../sim/cluster/workload.js';
import { Random } from '../../sim/random.js';
import { batchJobs, steady, webTraffic, type Change } from './demand.js';

export const WEEK_NAMES = ['web', 'batch', 'mixed'] as const;
export type WeekName = (typeof WEEK_NAMES)[number];

export interface WeekGroup {
  readonly name: string;
  readonly instanceType: string;
  /** Of the on-demand price. Absent for an on-demand group. */
  readonly spotShare?: number;
}

/** AWS takes back every instance of a spot group, and launches none until it is over. */
export interface Shortage {
  readonly group: string;
  readonly fromMs: number;
  readonly untilMs: number;
}

export interface Week {
  readonly groups: readonly WeekGroup[];
  /** In order of time. */
  readonly changes: readonly Change[];
  readonly shortages: readonly Shortage[];
}

export const SEED = 1;
export const ON_DEMAND: Strings = { capacity: 'on-demand' };
export const NODE_AGENTS: Workload = { name: 'agents', kind: 'DaemonSet', cpu: 0.2, memoryGib: 0.4 };
/** Besides the shortages. */
export const INTERRUPTIONS_PER_SPOT_NODE_DAY = 0.05;

const ON_DEMAND_GROUPS: readonly WeekGroup[] = [
  { name: 'small', instanceType: 'm5.large' },
  { name: 'general', instanceType: 'm5.2xlarge' },
  { name: 'large', instanceType: 'm5.4xlarge' },
  { name: 'compute', instanceType: 'c5.2xlarge' },
  { name: 'memory', instanceType: 'r5.xlarge' },
];
const SPOT_GROUPS: readonly WeekGroup[] = [
  { name: 'spot-general', instanceType: 'm5.2xlarge', spotShare: 0.4 },
  { name: 'spot-compute', instanceType: 'c5.2xlarge', spotShare: 0.42 },
];

const INGRESS = { name: 'ingress', replicas: 3, cpu: 0.5, memoryGib: 0.5, isOnePerNode: true };
const CACHE = { name: 'cache', kind: 'StatefulSet', replicas: 3, cpu: 0.5, memoryGib: 8 } as const;
const QUEUE = { name: 'queue', replicas: 2, cpu: 0.5, memoryGib: 2, isOnePerNode: true };

function inOrder(...changes: readonly Change[][]): Change[] {
  return changes.flat().sort((first, second) => first.atMs - second.atMs);
}

function shortage(group: string, day: number, fromHour: number, hours: number): Shortage {
  const fromMs = (24 * day + fromHour) * HOUR_MS;
  return { group, fromMs, untilMs: fromMs + hours * HOUR_MS };
}

export function weekNamed(name: WeekName): Week {
  const random = new Random(SEED, name);
  const onDemandOnly = { groups: ON_DEMAND_GROUPS, shortages: [] };
  switch (name) {
    case 'web':
      return { ...onDemandOnly, changes: inOrder(steady(INGRESS, CACHE), webTraffic(random, 1)) };
    case 'batch':
      return { ...onDemandOnly, changes: inOrder(steady(QUEUE), batchJobs(random, 1)) };
    case 'mixed':
      return {
        groups: [...ON_DEMAND_GROUPS, ...SPOT_GROUPS],
        changes: inOrder(
          steady(INGRESS, QUEUE, { ...CACHE, nodeSelector: ON_DEMAND }),
          webTraffic(random, 0.6),
          batchJobs(random, 0.5),
        ),
        shortages: [
          shortage('spot-compute', 1, 13, 4),
          shortage('spot-general', 3, 10, 6),
          shortage('spot-compute', 3, 11, 3),
        ],
      };
  }
}

export function isShort({ shortages }: Week, groupName: string, atMs: number): boolean {
  return shortages.some(({ group, fromMs, untilMs }) => group === groupName && fromMs <= atMs && atMs < untilMs);
}
