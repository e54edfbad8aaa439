import { csiFeature, type Node } from '../../model/node.js';
import type { Taint } from '../../model/taint.js';
import { amountOf, GIB, type Resources } from '../../model/resources.js';
import type { Labels } from '../../model/selector.js';
import type { MayBeSetAside } from '../../model/set-aside.js';
import { convertResources } from './amounts.js';
import type { ApiCsiNode, ApiNode, ApiTaint } from './api-objects.js';
import * as field from './fields.js';
import { Interner } from './interner.js';
import type { UnreadFields } from './salvage.js';

const EFFECTS = ['NoSchedule', 'PreferNoSchedule', 'NoExecute'] as const;
const PROVIDER_ID = /^aws:\/\/.*\/(i-[^/]+)$/;
/** Several times the largest EC2 instance. A virtual node may report any size. */
const LARGEST_SIZE = { cpu: 16_384_000, memory: 256 * 1024 * GIB };
/** Anyone may add other conditions, with any status. */
const USED_CONDITIONS = new Set<string | undefined>(['Ready', 'DiskPressure', 'NetworkUnavailable', 'Suspended']);
const NO_LIMITS: Node['attachLimits'] = {};

const sharedAmounts = new Interner<Resources>();
const sharedFeatures = new Interner<readonly string[]>();
const sharedTaints = new Interner<readonly Taint[]>();

export interface CsiNode extends MayBeSetAside {
  readonly name: string;
  readonly attachLimits: Node['attachLimits'];
  readonly features: readonly string[];
}

/** A patch replaces the whole list, so a taint keeps the fields that Ebbtide does not know. */
function convertTaint({ timeAdded, ...raw }: ApiTaint): Taint {
  const taint = {
    ...raw,
    key: field.textOf(raw.key, "a taint's key"),
    value: field.optionalTextOf(raw.value, "a taint's value") ?? '',
    effect: field.oneOf(raw.effect, "a taint's effect", EFFECTS),
  };
  return timeAdded ? { ...taint, timeAdded } : taint;
}

function annotationsOf(raw: ApiNode): Labels {
  const kept = Object.entries(field.mappingOf(raw.metadata?.annotations, 'metadata.annotations') ?? {}).filter(
    ([key]) => key.startsWith('ebbtide/') || key.includes('cluster-autoscaler'),
  );
  return kept.length === 0 ? field.NO_LABELS : field.labelsOf(Object.fromEntries(kept), 'metadata.annotations');
}

/**
 * A vast node would use up the cluster's limits alone. One of no size would seem unused whatever ran on it, but may
 * have reported nothing yet if it is not Ready.
 */
function checkSize({ conditions, capacity, allocatable }: Node): void {
  for (const name of ['cpu', 'memory'] as const) {
    if (Math.max(amountOf(capacity, name), amountOf(allocatable, name)) > LARGEST_SIZE[name])
      throw new Error(`it reports more ${name} than any machine has`);
    if (amountOf(allocatable, name) === 0 && conditions.includes('Ready'))
      throw new Error(`it is Ready, but reports no ${name}`);
  }
}

/** Of a version such as `v1.34.3-eks-113cf36`. */
export function minorVersionOf(version: unknown): number | undefined {
  const digits = typeof version === 'string' ? /^v?1\.(\d+)\./.exec(version)?.[1] : undefined;
  return digits === undefined ? undefined : Number(digits);
}

export function convertNode(raw: ApiNode): Node {
  const { spec, status } = raw;
  const createdAtMs = field.createdAtMsOf(raw);
  const conditions = field.listOf(status?.conditions, 'status.conditions');
  const readyChangedAt = conditions.find(({ type }) => type === 'Ready')?.lastTransitionTime;
  const node: Node = {
    uid: field.uidOf(raw),
    name: field.nameOf(raw),
    resourceVersion: raw.metadata?.resourceVersion ?? '',
    createdAtMs,
    instanceId: PROVIDER_ID.exec(field.optionalTextOf(spec?.providerID, 'spec.providerID') ?? '')?.[1],
    labels: field.labelsOf(raw.metadata?.labels, 'metadata.labels'),
    annotations: annotationsOf(raw),
    taints: sharedTaints.intern(field.mapList(spec?.taints, 'spec.taints', convertTaint), field.NONE),
    isCordoned: field.booleanOf(spec?.unschedulable, 'spec.unschedulable'),
    capacity: sharedAmounts.intern(convertResources(status?.capacity ?? status?.allocatable)),
    allocatable: sharedAmounts.intern(convertResources(status?.allocatable ?? status?.capacity)),
    conditions: conditions
      .filter(({ type, status }) => (USED_CONDITIONS.has(type) ? field.conditionStatusOf(status) : status) === 'True')
      .map(({ type }) => field.stringOf(type ?? '', "a condition's type")),
    readyChangedAtMs: field.timeMsOf(readyChangedAt, 'lastTransitionTime') ?? createdAtMs,
    attachLimits: NO_LIMITS,
    features: sharedFeatures.intern(
      field.mapList(status?.declaredFeatures, 'status.declaredFeatures', (name) => field.textOf(name, 'a feature')),
      field.NONE,
    ),
    minorVersion: minorVersionOf(status?.nodeInfo?.kubeletVersion),
  };
  checkSize(node);
  return node;
}

/** A node whose conditions were not read must not pass for a dead one, and a patch must not drop its unknown taints. */
export function assumeOfNode(unread: UnreadFields, { spec }: ApiNode): Partial<Node> {
  const taints: readonly unknown[] = Array.isArray(spec?.taints) ? spec.taints : [];
  const verbatim = taints.filter(field.isMapping).map((taint) => {
    const [key = '', value = '', effect = ''] = [taint.key, taint.value, taint.effect].map((part) =>
      typeof part === 'string' ? part : '',
    );
    return { ...taint, key, value, effect };
  });
  return {
    ...(unread.has('spec.taints') && { taints: verbatim }),
    ...(unread.has('status.conditions') && { conditions: ['Ready'] }),
  };
}

export function convertCsiNode(raw: ApiCsiNode): CsiNode {
  const attachLimits: Record<string, number> = {};
  const features: string[] = [];
  for (const driver of field.listOf(raw.spec?.drivers, 'spec.drivers')) {
    const name = field.textOf(driver.name, "a driver's name");
    features.push(csiFeature(name));
    const count = field.countOf(driver.allocatable?.count, 'allocatable.count');
    if (count !== undefined) attachLimits[name] = count;
  }
  return {
    name: field.nameOf(raw),
    attachLimits: sharedAmounts.intern(attachLimits),
    features: sharedFeatures.intern(features),
  };
}
