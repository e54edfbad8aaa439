import { unmetUnits, type Group, type Instance } from '../../model/group.js';
import type { Backoff, GroupMemory, InstanceMemory } from '../../model/memory.js';
import type { NodeCounts } from '../../model/plan.js';
import { formatDuration } from '../../model/time.js';
import { boundsOf } from '../../policy/bounds.js';
import { parseGroupTags, type GroupOptions, type GroupTags } from '../../policy/group-tags.js';
import { isAdaptive } from '../../policy/timers.js';
import { isWindowOpen } from '../../policy/windows.js';
import type { PlanInput } from './input.js';
import { isGroupHealthy } from './health.js';
import {
  failedAttemptOf,
  launchFailureOf,
  nextBackoff,
  trackRegistration,
  trackSize,
  type Failure,
} from './launches.js';
import { countNodes, isManaged, viewNode, type ManagedNode } from './nodes.js';
import { priceCeilingsOf, type PriceCeilings } from './price-ceilings.js';
import type { Priorities } from './priorities.js';
import { awaitingTemplate, type StartingInput } from './starting-nodes.js';
import { rolloutOf } from './taints.js';
import type { TemplateInput } from './templates/cluster-evidence.js';
import { buildTemplate, nextWeightOf, type GroupTemplate } from './templates/group-template.js';

export type GroupInput = TemplateInput & StartingInput;

export interface GroupView {
  readonly name: string;
  readonly group: Group;
  /** The ASG's bounds, narrowed by `--nodes`. */
  readonly minSize: number;
  readonly maxSize: number;
  /** The minimum that a schedule asks for now; 0 with none. */
  readonly scheduledMinSize: number;
  /** From the priority expander's ConfigMap. Higher is preferred. */
  readonly priority: number;
  readonly options: GroupOptions;
  /** Neither a flag nor a tag has set the unneeded time. */
  readonly adaptsUnneededTime: boolean;
  readonly tagProblems: readonly string[];
  readonly managedNodes: readonly ManagedNode[];
  readonly template: GroupTemplate | undefined;
  /** Without a template, a guess at the nodes that are on their way. Nothing is bought by it. */
  readonly standIn?: GroupTemplate;
  /** Only under `--max-hourly-cost`. */
  readonly priceCeilings: PriceCeilings | undefined;
  /** Instances with no Node, still within their time. */
  readonly booting: readonly Instance[];
  /** Instances with no Node that are not expected to get one. */
  readonly lost: readonly Instance[];
  /** Nodes that desired capacity promises and that have no instance yet. */
  readonly unlaunchedNodes: number;
  /** Why the unmet part of desired capacity will not come. */
  readonly launchFailure: string | undefined;
  readonly backoff: Backoff | undefined;
  readonly rollout: string | undefined;
  readonly counts: NodeCounts;
  readonly isHealthy: boolean;
  readonly memory: GroupMemory;
}

/** A group that is known well enough to grow. */
export interface ScalableGroup extends GroupView {
  readonly template: GroupTemplate;
}

export function isScalable(group: GroupView): group is ScalableGroup {
  return group.template !== undefined;
}

function scheduledMinSize(group: Group, { settings, nowMs }: PlanInput): number {
  const open = settings.scheduledMinimums.filter(
    (entry) => entry.group === group.name && isWindowOpen(entry.window, nowMs),
  );
  return Math.max(0, ...open.map(({ minSize }) => minSize));
}

function viewManagedNodes(group: Group, tags: GroupTags, options: GroupOptions, input: PlanInput): ManagedNode[] {
  const views = group.instances.flatMap((instance) => {
    const node = input.nodeByInstance.get(instance.id);
    const dollarsPerHour = tags.dollarsPerHour ?? group.dollarsPerHourByType[instance.typeName];
    return node ? viewNode(node, { group, instance, options, dollarsPerHour }, input) : [];
  });
  return views.filter(isManaged);
}

function registrationFailure(timedOut: readonly Instance[], options: GroupOptions, nowMs: number): Failure | undefined {
  const [first] = timedOut;
  if (!first) return undefined;
  const message = `${first.id} did not join the cluster within ${formatDuration(options.maxNodeProvisionTimeMs)}.`;
  return { reason: 'NeverRegistered', message, failedAtMs: nowMs };
}

export function viewGroup(
  group: Group,
  priorities: Priorities,
  input: GroupInput,
): { view: GroupView; instances: Record<string, InstanceMemory> } {
  const { settings, nowMs } = input;
  const tags = parseGroupTags(group.tags);
  const options: GroupOptions = { ...settings, ...tags.options };
  const observed = viewManagedNodes(group, tags, options, input);
  const { template, memory: ofTemplate } = buildTemplate(group, tags, observed, input);
  const managedNodes = observed.map((view) => awaitingTemplate(view, template, input));

  const registration = trackRegistration(group, options.maxNodeProvisionTimeMs, input);
  const earlier = input.memory.groups[group.name];
  const sized = trackSize(group, registration.hasNewInstance, input);
  const cannotLaunch = group.suspendedProcesses.includes('Launch');
  const launchFailure = cannotLaunch ? undefined : launchFailureOf(group, sized, options.maxNodeProvisionTimeMs, nowMs);
  // With no memory of the group, a backoff that may still be running shows only in its activities.
  const pastFailure = earlier
    ? undefined
    : failedAttemptOf(group, nowMs - settings.initialNodeGroupBackoffDurationMs, nowMs);
  const failure = launchFailure ?? registrationFailure(registration.timedOut, options, nowMs) ?? pastFailure;
  const backoff = nextBackoff(sized.backoff, failure, settings, nowMs);
  const priced = settings.maxHourlyCost === undefined ? undefined : priceCeilingsOf(group, tags, earlier?.prices);
  const memory: GroupMemory = { ...sized, backoff, ...ofTemplate, prices: priced?.memory };

  const unlaunchedNodes = launchFailure || cannotLaunch ? 0 : Math.ceil(unmetUnits(group) / nextWeightOf(group));
  const counts = countNodes(managedNodes, registration.booting.length + unlaunchedNodes, registration.lost.length);
  const view: GroupView = {
    name: group.name,
    group,
    ...boundsOf(group, settings),
    scheduledMinSize: scheduledMinSize(group, input),
    priority: priorities.byGroup.get(group.name) ?? Number.MIN_SAFE_INTEGER,
    options,
    adaptsUnneededTime: isAdaptive(settings, 'scaleDownUnneededTimeMs') && !('scaleDownUnneededTimeMs' in tags.options),
    tagProblems: tags.problems,
    managedNodes,
    template,
    priceCeilings: priced?.ceilings,
    booting: registration.booting,
    lost: registration.lost,
    unlaunchedNodes,
    launchFailure: launchFailure?.message,
    backoff: backoff && nowMs < backoff.untilMs ? backoff : undefined,
    rollout: group.rollout ?? managedNodes.flatMap(({ node }) => node.taints.map(rolloutOf)).find(Boolean),
    counts,
    isHealthy: isGroupHealthy(managedNodes, settings),
    memory,
  };
  return { view, instances: registration.memory };
}
