import { dump } from 'js-yaml';
import { groupBy } from '../model/collections.js';
import type { GroupVerdict, NodeCounts, NodeVerdict, Plan } from '../model/plan.js';
import type { Labels } from '../model/selector.js';
import { isoTime } from '../model/time.js';
import type { ChangeLog } from './change-log.js';

const LAST_UPDATED_ANNOTATION = 'cluster-autoscaler.kubernetes.io/last-updated';
const MAX_ERROR_LENGTH = 500;

interface Condition {
  readonly status: string;
  readonly [field: string]: unknown;
}

type Conditions = Record<'health' | 'scaleUp' | 'scaleDown', Condition>;

function healthOf(isHealthy: boolean, counts: NodeCounts): Condition {
  const { ready, starting, unready, draining, unregistered, longUnregistered } = counts;
  const registered = {
    total: ready + starting + unready + draining,
    ready,
    notStarted: starting,
    beingDeleted: draining || undefined,
    unready: { total: unready, resourceUnready: 0 },
  };
  return { status: isHealthy ? 'Healthy' : 'Unhealthy', nodeCounts: { registered, unregistered, longUnregistered } };
}

function scaleDownOf(unneeded: readonly NodeVerdict[] = []): Condition {
  return unneeded.length > 0
    ? { status: 'CandidatesPresent', candidates: unneeded.length }
    : { status: 'NoCandidates' };
}

function scaleUpOf({ name, isHealthy, backoff, upcomingNodes }: GroupVerdict, plan: Plan): Condition {
  if (!isHealthy) return { status: 'Unhealthy' };
  if (backoff) {
    const backoffInfo = { errorCode: backoff.reason, errorMessage: backoff.message.slice(0, MAX_ERROR_LENGTH) };
    return { status: 'Backoff', backoffInfo };
  }
  return {
    status: upcomingNodes > 0 || plan.scaleUps.some(({ group }) => group === name) ? 'InProgress' : 'NoActivity',
  };
}

/** Cluster Autoscaler's status document, for the tools that read it. */
export function statusConfigMapOf(
  plan: Plan,
  changes: ChangeLog,
  nowMs: number,
): { hasChanged: boolean; render: () => { data: Labels; annotations: Labels } } {
  const unneeded = plan.nodes.filter(({ unneededSince }) => unneededSince !== undefined);
  const unneededByGroup = groupBy(unneeded, ({ group }) => group);
  const groups = plan.groups.map((group) => {
    const { name, desiredCapacity: cloudProviderTarget, minSize, maxSize } = group;
    const health = { ...healthOf(group.isHealthy, group.counts), cloudProviderTarget, minSize, maxSize };
    return { name, health, scaleUp: scaleUpOf(group, plan), scaleDown: scaleDownOf(unneededByGroup.get(name)) };
  });
  const clusterWide: Conditions = {
    health: healthOf(plan.health.isHealthy, plan.health.counts),
    scaleUp: { status: groups.some(({ scaleUp }) => scaleUp.status === 'InProgress') ? 'InProgress' : 'NoActivity' },
    scaleDown: scaleDownOf(unneeded),
  };

  const lastProbeTime = isoTime(nowMs);
  const dated = (scope: string, conditions: Conditions): object =>
    Object.fromEntries(
      Object.entries(conditions).map(([kind, condition]) => {
        const lastTransitionTime = isoTime(changes.sinceMs(`status/${scope}/${kind}`, condition.status));
        return [kind, { ...condition, lastProbeTime, lastTransitionTime }];
      }),
    );
  // As Go prints a time.
  const time = new Date(nowMs).toISOString().replace('T', ' ').replace('Z', ' +0000 UTC');
  const document = {
    time,
    autoscalerStatus: 'Running',
    clusterWide: dated('', clusterWide),
    nodeGroups: groups.map(({ name, ...conditions }) => ({ name, ...dated(name, conditions) })),
  };
  return {
    hasChanged: changes.shouldReport('status', [clusterWide, groups]),
    render: () => ({ data: { status: dump(document) }, annotations: { [LAST_UPDATED_ANNOTATION]: time } }),
  };
}
