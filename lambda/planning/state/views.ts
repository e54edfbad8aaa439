import type { DrainCause } from '../../model/causes.js';
import type { Group, Instance } from '../../model/group.js';
import type { Backoff, GroupMemory } from '../../model/memory.js';
import type { Node } from '../../model/node.js';
import type { NodeCounts } from '../../model/plan.js';
import { isWorkload, type Pod } from '../../model/pod.js';
import type { DeletionRecord } from '../../model/record.js';
import type { GroupOptions } from '../../policy/group-tags.js';
import type { GroupTemplate } from './templates/group-template.js';

/**
 * `leaving` is past recall: the instance is terminating or gone. `parked` is neither capacity nor a fault: a
 * warm-pool or standby instance, or a Node that a newer one of the same instance has replaced.
 */
export type NodeCondition = 'ready' | 'starting' | 'unready' | 'draining' | 'leaving' | 'parked';

export interface NodeView {
  readonly node: Node;
  readonly pods: readonly Pod[];
  readonly condition: NodeCondition;
  /** Able to run pods, whether or not it is being drained. */
  readonly isReady: boolean;
  readonly utilization: number;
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
  readonly tagProblems: readonly string[];
  readonly managedNodes: readonly ManagedNode[];
  readonly template: GroupTemplate | undefined;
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

export function isManaged(view: NodeView): view is ManagedNode {
  return view.instance !== undefined;
}

export function causeOf({ record }: NodeView): DrainCause {
  return record && record.cancellation === undefined ? record.cause : 'adopted';
}

/** The latest deletion deadline among its pods, once any is terminating. */
export function drainEndsAtMs({ pods }: NodeView): number | undefined {
  const deadlines = pods.flatMap((pod) => (isWorkload(pod) ? (pod.deletionDeadlineMs ?? []) : []));
  return deadlines.length > 0 ? Math.max(...deadlines) : undefined;
}
