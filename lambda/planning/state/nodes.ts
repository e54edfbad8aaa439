import type { DrainCause } from '../../model/causes.js';
import type { Group, Instance } from '../../model/group.js';
import { asRestored } from '../../model/node-marks.js';
import { isDead, isKubeletReady, type Node } from '../../model/node.js';
import type { NodeCounts } from '../../model/plan.js';
import { isWorkload, NODE_ALLOCATABLE_DEVICES, type Pod } from '../../model/pod.js';
import { isOpen, type DeletionRecord } from '../../model/record.js';
import type { Labels } from '../../model/selector.js';
import { isSetAside } from '../../model/set-aside.js';
import { MINUTE_MS } from '../../model/time.js';
import type { DrainTerms } from '../../policy/drain-rules/rule.js';
import type { GroupOptions } from '../../policy/group-tags.js';
import type { PlanInput } from './input.js';
import { conditionOf, isBeingRestored, isNodeReady, type NodeCondition, type NodeFacts } from './node-condition.js';
import { measureUse } from './utilization.js';

export interface NodeView {
  readonly node: Node;
  readonly pods: readonly Pod[];
  readonly condition: NodeCondition;
  /** Able to run pods, whether or not it is being drained. */
  readonly isReady: boolean;
  readonly startedAtMs: number;
  /** Still within its startup time. */
  readonly isYoung: boolean;
  /** What keeps it starting although it is Ready, in words. */
  readonly awaited?: readonly string[];
  /** The values that some of its labels have yet to take. */
  readonly awaitedLabels?: Labels;
  /** The node or a pod on it is set aside, or what a pod holds is unknown, so no pod is counted on to fit there. */
  readonly isRoomUnknown: boolean;
  readonly utilization: number;
  /** At or below the threshold, or with no workload. */
  readonly isUnderUsed: boolean;
  /** The latest record of this very node, open or closed. */
  readonly record: DeletionRecord | undefined;
  readonly instance?: Instance;
  readonly groupName?: string;
  readonly dollarsPerHour?: number;
}

/** A node of a managed group. */
export interface ManagedNode extends NodeView {
  readonly instance: Instance;
  readonly groupName: string;
}

export function isManaged(view: NodeView): view is ManagedNode {
  return view.instance !== undefined;
}

/** Managed, and neither parked nor past recall. */
export function isMember(view: NodeView): view is ManagedNode {
  return isManaged(view) && view.condition !== 'parked' && view.condition !== 'leaving';
}

const AGENT_START_MS = 2 * MINUTE_MS;

/** Ready for long enough that most agents have set their labels and lifted their taints. */
export function hasRunAgents({ node, isYoung }: NodeView, nowMs: number): boolean {
  return !isYoung || (isKubeletReady(node) && nowMs - node.readyChangedAtMs >= AGENT_START_MS);
}

export function causeOf({ record }: NodeView): DrainCause {
  return record && record.cancellation === undefined ? record.cause : 'adopted';
}

/** How the drain rules are to judge the node's pods, in a drain of this cause. */
export function termsOf({ node, record }: NodeView, cause: DrainCause, nowMs: number): DrainTerms {
  const consent = record?.cause === cause && isOpen(record) ? record.consent : undefined;
  return { cause, consent, isDead: cause === 'repair' || isDead(node, nowMs) };
}

/** The latest deletion deadline among its pods, once any is terminating. */
export function drainEndsAtMs({ pods }: NodeView): number | undefined {
  const deadlines = pods.flatMap((pod) => (isWorkload(pod) ? (pod.deletionDeadlineMs ?? []) : []));
  return deadlines.length > 0 ? Math.max(...deadlines) : undefined;
}

export interface Membership {
  readonly group: Group;
  readonly instance: Instance;
  readonly options: GroupOptions;
  readonly dollarsPerHour: number | undefined;
}

/** A warm-pool instance wakes up under a Node that registered long ago. */
function startOf(node: Node, { group, instance }: Membership, input: PlanInput): number {
  if (!group.hasWarmPool) return node.createdAtMs;
  const firstSeenAtMs = input.memory.instances[instance.id]?.firstSeenAtMs ?? input.nowMs;
  const groupSeenAtMs = input.memory.groups[group.name]?.firstSeenAtMs ?? input.nowMs;
  const hasJustWoken = firstSeenAtMs > groupSeenAtMs || instance.lifecycleState.startsWith('Pending');
  return hasJustWoken ? Math.max(node.createdAtMs, firstSeenAtMs) : node.createdAtMs;
}

function takesUnknownRoom(pod: Pod, { claimCatalog }: PlanInput): boolean {
  return isSetAside(pod) || pod.needs.unmodelled.includes(NODE_ALLOCATABLE_DEVICES) || claimCatalog.lacksClaimOf(pod);
}

function hadDevices(membership: Membership | undefined, { memory }: PlanInput): boolean {
  return Object.keys(memory.groups[membership?.group.name ?? '']?.devices?.tables ?? {}).length > 0;
}

export function viewNode(observed: Node, membership: Membership | undefined, input: PlanInput): NodeView {
  const { settings, nowMs } = input;
  const options = membership?.options ?? settings;
  const latest = input.recordByInstance.get(observed.instanceId ?? '');
  const record = latest?.node?.uid === observed.uid ? latest : undefined;
  const node = isBeingRestored(observed, record) ? asRestored(observed) : observed;
  const type = membership?.group.launch?.options.find((option) => option.type.name === membership.instance.typeName);
  const pods = input.podsByNode.get(node.name) ?? [];
  const startedAtMs = membership ? startOf(node, membership, input) : node.createdAtMs;
  const facts: NodeFacts = {
    node,
    pods,
    instance: membership?.instance,
    record,
    isYoung: nowMs - startedAtMs < options.maxNodeStartupTimeMs,
    expectsDevices: type !== undefined && Object.keys(type.type.accelerators).length > 0,
    areSlicesUnknown:
      input.snapshot.cluster.deviceError !== undefined && (input.hasClaims() || hadDevices(membership, input)),
  };
  const isReady = isNodeReady(facts, settings);
  const { utilization, isUnderUsed } = measureUse(node, pods, options, input);
  const condition = conditionOf(facts, isReady);
  // Until the marks are off, its room is not there to evict onto, and a new record would leave them on for good.
  const isReopening = node !== observed && condition === 'ready';
  return {
    node,
    pods,
    condition: isReopening ? 'starting' : condition,
    awaited: isReopening ? ['the marks of its last drain to be taken off'] : undefined,
    isReady,
    startedAtMs,
    isYoung: facts.isYoung,
    isRoomUnknown: isSetAside(node) || pods.some((pod) => takesUnknownRoom(pod, input)),
    utilization,
    isUnderUsed: isUnderUsed || !pods.some(isWorkload),
    record,
    // Set here, since V8 gives each spread copy with added fields a hidden class of its own, which slows every reader.
    instance: membership?.instance,
    groupName: membership?.group.name,
    dollarsPerHour: membership?.dollarsPerHour,
  };
}

const ENABLED_ANNOTATION = 'k8s.io/cluster-autoscaler-enabled';

export function isCounted({ node }: NodeView): boolean {
  return node.annotations[ENABLED_ANNOTATION] !== 'false';
}

export function countNodes(nodes: readonly NodeView[], unregistered: number, longUnregistered: number): NodeCounts {
  const counted = nodes.filter(isCounted);
  const count = (...conditions: NodeCondition[]): number =>
    counted.filter(({ condition }) => conditions.includes(condition)).length;
  return {
    ready: count('ready'),
    starting: count('starting'),
    unready: count('unready'),
    draining: count('draining', 'leaving'),
    unregistered,
    longUnregistered,
  };
}
