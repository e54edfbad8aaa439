// Builders of what the planner takes besides the cluster. A node `n1` runs on the instance `i-n1`.
import { parseFlags } from '../../lambda/config/flags.js';
import type { Activity, Group, Instance, InstanceType } from '../../lambda/model/group.js';
import { EMPTY_MEMORY, type Memory } from '../../lambda/model/memory.js';
import type { Plan } from '../../lambda/model/plan.js';
import type { DeletionRecord } from '../../lambda/model/record.js';
import type { Snapshot } from '../../lambda/model/snapshot.js';
import { MINUTE_MS } from '../../lambda/model/time.js';
import { makePlan } from '../../lambda/planning/planner.js';
import { clusterOf, namespace, node, pod, type NodeOptions, type PodOptions, type RawObject } from './objects.js';

export const NOW_MS = Date.parse('2026-06-01T12:00:00Z');
export const [ZONE_A, ZONE_B, ZONE_C] = ['us-east-1a', 'us-east-1b', 'us-east-1c'];
export const AT_ONCE = ['--scale-down-unneeded-time=0s', '--scale-down-unready-time=0s'];
export const DRAIN_TAINT = 'ToBeDeletedByClusterAutoscaler=1:NoSchedule';
export const TEMPLATE_TAG = 'k8s.io/cluster-autoscaler/node-template';

export function minutesFromNow(minutes: number): number {
  return NOW_MS + minutes * MINUTE_MS;
}

export function timestamp(minutes: number): string {
  return new Date(minutesFromNow(minutes)).toISOString();
}

/** For the options of a node or a pod. */
export function aged(minutes: number) {
  return { metadata: { creationTimestamp: timestamp(-minutes) } };
}

/** With 4 GiB a core. Four cores leave 3920m for pods. */
export function instanceType(vcpus: number, fields: Partial<InstanceType> = {}): InstanceType {
  return {
    name: `m.${vcpus}`,
    vcpus,
    memoryMib: vcpus * 4096,
    architecture: 'amd64',
    accelerators: {},
    networkInterfaces: 4,
    addressesPerInterface: 15,
    ...fields,
  };
}

export interface GroupOptions extends Partial<Omit<Group, 'instances'>> {
  cores?: number;
  types?: (InstanceType & { weight?: number })[];
  price?: number;
  isSpot?: boolean;
  /** Each by the name of its node, whether or not that exists. */
  instances?: (string | ({ node: string } & Partial<Instance>))[];
}

export function group(name: string, options: GroupOptions = {}): Group {
  const { cores = 4, price, isSpot = false, zones = [ZONE_A], ...fields } = options;
  const types: NonNullable<GroupOptions['types']> = options.types ?? [instanceType(cores)];
  const instances = (options.instances ?? []).map((entry): Instance => {
    const { node: nodeName, ...rest } = typeof entry === 'string' ? { node: entry } : entry;
    const flags = { lifecycleState: 'InService', weight: 1, isProtected: false, isOutdated: false };
    return { id: `i-${nodeName}`, zone: zones[0]!, typeName: types[0]!.name, ...flags, ...rest };
  });
  return {
    name,
    minSize: 0,
    maxSize: 100,
    desiredCapacity: instances.reduce((units, { weight }) => units + weight, 0),
    zones,
    tags: {},
    suspendedProcesses: [],
    hasWarmPool: false,
    launch: {
      key: 'first',
      isSpot,
      options: types.map((type) => ({ type, weight: type.weight ?? 1 })),
    },
    activities: [],
    dollarsPerHourByType: price === undefined ? {} : Object.fromEntries(types.map((type) => [type.name, price])),
    ...fields,
    instances,
  };
}

export function launchActivity(outcome: Activity['outcome'], minutesAgo: number): Activity {
  return { kind: 'launch', outcome, startedAtMs: minutesFromNow(-minutesAgo), message: 'There is no Spot capacity.' };
}

export function record(nodeName: string, fields: Partial<DeletionRecord> = {}): DeletionRecord {
  return {
    removalId: `removal-${nodeName}`,
    instanceId: `i-${nodeName}`,
    group: 'general',
    node: { name: nodeName, uid: clusterOf(node(nodeName)).nodes[0]!.uid },
    clusterUid: 'kube-system',
    cause: 'unneeded',
    phase: 'draining',
    stage: 'evict',
    createdAtMs: minutesFromNow(-1),
    stageStartedAtMs: minutesFromNow(-1),
    generation: 1,
    taintValue: '1',
    terminateAttempts: 0,
    failures: 0,
    ...fields,
  };
}

export function pods(name: string, count: number, options: PodOptions = {}): RawObject[] {
  return Array.from({ length: count }, (_, index) => pod(`${name}-${index}`, { labels: { app: name }, ...options }));
}

/** A node with one pod, `on-NAME`, that requests this much CPU. */
export function usedNode(name: string, cpu: string, options: NodeOptions = {}): RawObject[] {
  return [node(name, options), pod(`on-${name}`, { node: name, cpu })];
}

export interface Situation extends Partial<Omit<Snapshot, 'cluster'>> {
  objects: (RawObject | RawObject[])[];
  flags?: string[];
  memory?: Memory;
  nowMs?: number;
  workLimit?: number;
}

function summaryOf(plan: Plan) {
  const nodeNames = (entries: readonly { node: string }[]) => entries.map((entry) => entry.node).sort();
  const verdictOn = (name: string) => plan.nodes.find((verdict) => verdict.name === name)!;
  return {
    added: Object.fromEntries(plan.scaleUps.map(({ group: name, from, to }) => [name, to - from])),
    drained: nodeNames(plan.drains),
    cancelled: nodeNames(plan.cancelledDrains),
    replaced: nodeNames(plan.replacements),
    notices: plan.notices.map(({ reason }) => reason),
    node: verdictOn,
    /** The reasons of its blockers and holds. */
    keeping: (name: string) => [...verdictOn(name).blockers, ...verdictOn(name).holds].map(({ reason }) => reason),
    pod: (name: string) => plan.pods.find((verdict) => verdict.pod === `default/${name}`)!,
  };
}

export function planFor({ objects, flags = [], memory = EMPTY_MEMORY, nowMs = NOW_MS, workLimit, ...rest }: Situation) {
  const cluster = clusterOf(namespace('kube-system'), ...objects);
  const snapshot = { cluster, groups: [], machines: {}, records: [], ...rest };
  const result = makePlan(snapshot, memory, parseFlags(flags).settings, nowMs, { workLimit });
  return { ...result, ...summaryOf(result.plan) };
}
