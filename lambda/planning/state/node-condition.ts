import type { Settings } from '../../config/settings.js';
import { isActive, isLeaving, type Instance } from '../../model/group.js';
import { bearsMarksOf, hasTaint } from '../../model/node-marks.js';
import type { Node } from '../../model/node.js';
import type { DeletionRecord } from '../../model/record.js';
import { amountOf } from '../../model/resources.js';
import { DELETION_TAINT } from '../../model/well-known.js';
import { makesUnready } from './taints.js';
import { ACCELERATOR_LABEL, advertisedGpu } from './utilization.js';

/**
 * `leaving` is past recall: the instance is terminating or gone. `parked` is neither capacity nor a fault: a
 * warm-pool or standby instance, or a Node that a newer one of the same instance has replaced.
 */
export type NodeCondition = 'ready' | 'starting' | 'unready' | 'draining' | 'leaving' | 'parked';

export interface NodeFacts {
  readonly node: Node;
  readonly instance: Instance | undefined;
  readonly record: DeletionRecord | undefined;
  /** Still within its startup time. */
  readonly isYoung: boolean;
  /** Devices that its instance type has, by resource name. */
  readonly expectedDevices: readonly string[];
}

export function isNodeReady({ node, isYoung, expectedDevices }: NodeFacts, settings: Settings): boolean {
  const { conditions } = node;
  const lacksDevices =
    (ACCELERATOR_LABEL in node.labels && advertisedGpu(node) === undefined) ||
    // An old node with no devices simply runs no plugin for them.
    (isYoung && expectedDevices.some((name) => amountOf(node.allocatable, name) === 0));
  return (
    conditions.includes('Ready') &&
    !conditions.includes('DiskPressure') &&
    !conditions.includes('NetworkUnavailable') &&
    !node.taints.some((taint) => makesUnready(taint, settings)) &&
    !lacksDevices
  );
}

/** The drain is called off, and only the node's marks remain to be undone. */
export function isBeingRestored(node: Node, record: DeletionRecord | undefined): boolean {
  return (record?.phase === 'cancelling' || record?.phase === 'cancelled') && bearsMarksOf(node, record);
}

export function conditionOf(facts: NodeFacts, isReady: boolean): NodeCondition {
  const { node, instance, record } = facts;
  if (record?.phase === 'draining') return 'draining';
  if (record?.phase === 'terminating' || record?.phase === 'done' || (instance && isLeaving(instance)))
    return 'leaving';
  if (hasTaint(node, DELETION_TAINT)) return instance && isActive(instance) ? 'draining' : 'leaving';
  if ((instance && !isActive(instance)) || node.conditions.includes('Suspended')) return 'parked';
  if (isReady) return 'ready';
  return facts.isYoung ? 'starting' : 'unready';
}
