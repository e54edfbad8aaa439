import type { Node, Taint } from '../../model/node.js';
import type { Resources } from '../../model/resources.js';
import type { Labels } from '../../model/selector.js';
import { convertResources } from './amounts.js';
import type { ApiCsiNode, ApiNode, ApiTaint } from './api-objects.js';
import * as field from './fields.js';
import { Interner } from './interner.js';

const EFFECTS = ['NoSchedule', 'PreferNoSchedule', 'NoExecute'] as const;
const PROVIDER_ID = /^aws:\/\/.*\/(i-[^/]+)$/;
const NO_LIMITS: Node['attachLimits'] = {};

const sharedAmounts = new Interner<Resources>();
const sharedTaints = new Interner<readonly Taint[]>();

export interface CsiNode {
  readonly name: string;
  readonly attachLimits: Node['attachLimits'];
}

function convertTaint(raw: ApiTaint): Taint {
  const taint = {
    key: field.textOf(raw.key, "a taint's key"),
    value: field.optionalTextOf(raw.value, "a taint's value") ?? '',
    effect: field.oneOf(raw.effect, "a taint's effect", EFFECTS),
  };
  return raw.timeAdded ? { ...taint, timeAdded: raw.timeAdded } : taint;
}

function annotationsOf(raw: ApiNode): Labels {
  const kept = Object.entries(field.labelsOf(raw.metadata?.annotations, 'metadata.annotations')).filter(
    ([key]) => key.startsWith('ebbtide/') || key.includes('cluster-autoscaler'),
  );
  return kept.length === 0 ? field.NO_LABELS : Object.fromEntries(kept);
}

export function convertNode(raw: ApiNode): Node {
  const { spec, status } = raw;
  const createdAtMs = field.createdAtMsOf(raw);
  const conditions = field.listOf(status?.conditions, 'status.conditions');
  const readyChangedAt = conditions.find(({ type }) => type === 'Ready')?.lastTransitionTime;
  return {
    uid: field.uidOf(raw),
    name: field.nameOf(raw),
    resourceVersion: raw.metadata?.resourceVersion ?? '',
    createdAtMs,
    instanceId: PROVIDER_ID.exec(spec?.providerID ?? '')?.[1],
    labels: field.labelsOf(raw.metadata?.labels, 'metadata.labels'),
    annotations: annotationsOf(raw),
    taints: sharedTaints.intern(field.mapList(spec?.taints, 'spec.taints', convertTaint), field.NONE),
    isCordoned: spec?.unschedulable === true,
    capacity: sharedAmounts.intern(convertResources(status?.capacity ?? status?.allocatable)),
    allocatable: sharedAmounts.intern(convertResources(status?.allocatable ?? status?.capacity)),
    conditions: conditions.filter((condition) => condition.status === 'True').map(({ type }) => type ?? ''),
    readyChangedAtMs: field.timeMsOf(readyChangedAt, 'lastTransitionTime') ?? createdAtMs,
    attachLimits: NO_LIMITS,
  };
}

export function convertCsiNode(raw: ApiCsiNode): CsiNode {
  const attachLimits: Record<string, number> = {};
  for (const driver of field.listOf(raw.spec?.drivers, 'spec.drivers')) {
    const count = field.integerOf(driver.allocatable?.count, 'allocatable.count');
    if (count !== undefined) attachLimits[field.textOf(driver.name, "a driver's name")] = count;
  }
  return { name: field.nameOf(raw), attachLimits: sharedAmounts.intern(attachLimits) };
}
