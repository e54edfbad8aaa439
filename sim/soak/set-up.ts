import { defaultSettings } from '../../lambda/config/defaults.js';
import { ADAPTIVE_TIMERS, type Settings, type TimeWindow } from '../../lambda/config/settings.js';
import { GIB } from '../../lambda/model/resources.js';
import { HOUR_MS, MINUTE_MS, SECOND_MS } from '../../lambda/model/time.js';
import { REGION, type GroupSpec } from '../account/types.js';
import { EKS_HOOK } from '../eks.js';
import type { Random } from '../random.js';

const HOOK_NAME = 'drain';
export const BATCH_POOL = { pool: 'batch' };
export const TEMPLATE_TAG = 'k8s.io/cluster-autoscaler/node-template';

const [ZONE_A, ZONE_B, ZONE_C] = [`${REGION}a`, `${REGION}b`, `${REGION}c`];
const MAX_NODE_AGE_MS = 24 * HOUR_MS;

const OPTIONAL_GROUPS: readonly GroupSpec[] = [
  { name: 'twin', zones: [ZONE_B], managed: { clusterName: 'demo', name: 'twin' }, hook: EKS_HOOK },
  { name: 'spanning', zones: [ZONE_A, ZONE_B, ZONE_C], desiredCapacity: 1 },
  { name: 'small', instanceType: 'm5.large' },
  { name: 'large', instanceType: 'c5.2xlarge', zones: [ZONE_B] },
  { name: 'spot', isSpot: true, desiredCapacity: 2 },
  {
    name: 'mixed',
    isSpot: true,
    minSize: 1,
    overrides: [{ instanceType: 'm5.xlarge' }, { instanceType: 'r5.xlarge' }],
  },
  {
    name: 'weighted',
    maxSize: 12,
    overrides: [
      { instanceType: 'm5.xlarge', weight: 2 },
      { instanceType: 'r5.xlarge', weight: 2 },
    ],
  },
  { name: 'by-vcpu', capacityType: 'vcpu', maxSize: 24, overrides: [{ instanceType: 'm5.xlarge' }] },
  { name: 'by-memory', capacityType: 'memory-mib', maxSize: 6 * 16_384, overrides: [{ instanceType: 'm5.xlarge' }] },
  {
    name: 'batch',
    tags: { [`${TEMPLATE_TAG}/label/pool`]: 'batch', [`${TEMPLATE_TAG}/taint/pool`]: 'batch:NoSchedule' },
  },
  { name: 'opted-out', desiredCapacity: 1, tags: { 'k8s.io/cluster-autoscaler/enabled': 'false' } },
];

const GENERAL_KINDS: readonly Partial<GroupSpec>[] = [
  {},
  {},
  { reusesInstances: true },
  { managed: { clusterName: 'demo', name: 'general' }, hook: EKS_HOOK },
];

export function randomGroups(random: Random): GroupSpec[] {
  const minSize = random.pick([0, 0, 1, 2]);
  const general: GroupSpec = {
    name: 'general',
    minSize,
    desiredCapacity: minSize + random.integer(0, 3),
    zones: random.chance(0.4) ? [ZONE_A, ZONE_B, ZONE_C].slice(0, random.integer(2, 3)) : [ZONE_A],
    suspendedProcesses: random.chance(0.5) ? ['AZRebalance'] : [],
    ...random.pick(GENERAL_KINDS),
  };
  return [general, ...OPTIONAL_GROUPS.filter(() => random.chance(0.2))].map((group) => ({
    maxSize: random.integer(5, 10),
    // The first nodes reach the maximum age during the run.
    initialAgeMs: MAX_NODE_AGE_MS - random.integer(0, 30) * MINUTE_MS,
    ...(random.chance(0.25) && {
      hook: { name: random.pick([HOOK_NAME, HOOK_NAME, 'another-tool']), heartbeatTimeoutSeconds: 120 },
    }),
    ...(random.chance(0.3) && {
      agent: {
        startSeconds: random.pick([30, 70, 110]),
        taintKey: random.pick(['example.com/warming', 's3.csi.aws.com/agent-not-ready']),
      },
    }),
    ...group,
  }));
}

/** The world starts at noon UTC, which is two in Berlin. */
function randomWindow(random: Random): TimeWindow {
  return {
    cron: `${random.integer(1, 25)} 14 * * *`,
    durationMs: random.integer(3, 15) * MINUTE_MS,
    timeZone: 'Europe/Berlin',
  };
}

function randomFeatures(random: Random): Partial<Settings>[] {
  const window = random.chance(0.5) ? randomWindow(random) : undefined;
  const requests = { cpu: 1000, memory: GIB };
  const features: Partial<Settings>[] = [
    { expanders: ['price'] },
    { expanders: ['price'], consolidation: 'replace' },
    { expanders: ['priority', 'least-waste'], consolidation: 'replace' },
    { expanders: [random.pick(['random', 'most-pods', 'least-nodes'])] },
    { balanceSimilarNodeGroups: true },
    { maxNodeAgeMs: MAX_NODE_AGE_MS },
    { replaceDriftedNodes: true },
    { handleRebalanceRecommendations: true },
    { headroom: [{ group: 'general', nodes: 1, pods: 0, requests: {}, window }] },
    { headroom: [{ group: 'general', nodes: 0, pods: random.integer(1, 4), requests, window }] },
    { scheduledMinimums: [{ group: 'general', minSize: random.integer(2, 4), window: randomWindow(random) }] },
    { noDisruptionWindows: [randomWindow(random)] },
    { disruptionBudget: random.chance(0.5) ? { amount: 1, unit: 'nodes' } : { amount: 30, unit: 'percent' } },
    { maxNodesTotal: random.integer(5, 10) },
    { coresTotal: { min: 0, max: random.integer(24, 48) } },
    { maxGracefulTerminationSeconds: 120 },
    { cordonNodeBeforeTerminating: false },
    { maxDrainParallelism: 1 },
    { restartSingleReplicas: false },
  ];
  return features.filter(() => random.chance(0.18));
}

/** From about three of the usual nodes to about ten. */
export function randomCostCap(random: Random): Partial<Settings> {
  return random.chance(0.15) ? { maxHourlyCost: random.integer(6, 20) / 10 } : {};
}

/** Some worlds under `replace` leave the timers unset, so that they adapt. */
export function withRandomUnsetTimers(random: Random, settings: Partial<Settings>): Partial<Settings> {
  if (settings.consolidation !== 'replace' || !random.chance(0.25)) return settings;
  const defaults = defaultSettings();
  return { ...settings, ...Object.fromEntries(ADAPTIVE_TIMERS.map((timer) => [timer, defaults[timer]])) };
}

/** Timers are short, so that much happens in half an hour. */
export function randomSettings(random: Random): Partial<Settings> {
  const timers: Partial<Settings> = {
    scanIntervalMs: random.chance(0.15) ? 30 * SECOND_MS : MINUTE_MS,
    scaleDownUnneededTimeMs: random.integer(0, 2) * MINUTE_MS,
    scaleDownUnreadyTimeMs: 3 * MINUTE_MS,
    scaleDownDelayAfterAddMs: random.integer(1, 2) * MINUTE_MS,
    scaleDownDelayAfterFailureMs: MINUTE_MS,
    maxNodeProvisionTimeMs: 5 * MINUTE_MS,
    maxNodeStartupTimeMs: 5 * MINUTE_MS,
    initialNodeGroupBackoffDurationMs: 2 * MINUTE_MS,
    maxNodeGroupBackoffDurationMs: 5 * MINUTE_MS,
    loadBalancerDrainTimeMs: random.pick([0, 20, 60]) * SECOND_MS,
    lifecycleHookNames: [HOOK_NAME],
    writeStatusConfigMap: random.chance(0.2),
  };
  return randomFeatures(random).reduce((settings, feature) => ({ ...settings, ...feature }), timers);
}
