import type { Settings } from '../../config/settings.js';
import { isActive, isLeaving, isWarm, type Instance } from '../../model/group.js';
import { bearsMarksOf, hasTaint } from '../../model/node-marks.js';
import type { Node } from '../../model/node.js';
import { hasResourceClaims, isWorkload, type Pod } from '../../model/pod.js';
import type { DeletionRecord } from '../../model/record.js';
import { DELETION_TAINT } from '../../model/well-known.js';
import {
  ACCELERATOR_LABEL,
  advertisedAccelerators,
  extendedResources,
  isAccelerator,
  isAuxiliaryDriver,
  publishedAccelerators,
} from '../../model/accelerators.js';
import { makesUnready } from './taints.js';

/**
 * `leaving` is past recall: the instance is terminating, gone, or taking its pods into a warm pool. `parked` is neither capacity nor a fault: a
 * warm-pool or standby instance, or a Node that a newer one of the same instance has replaced. A node that is
 * `set-aside` is treated alike, but counts against the cluster's limits.
 */
export type NodeCondition = 'ready' | 'starting' | 'unready' | 'draining' | 'leaving' | 'parked' | 'set-aside';

export interface NodeFacts {
  readonly node: Node;
  readonly pods: readonly Pod[];
  readonly instance: Instance | undefined;
  readonly record: DeletionRecord | undefined;
  /** Still within its startup time. */
  readonly isYoung: boolean;
  /** Its instance type has GPUs or the like. */
  readonly expectsDevices: boolean;
  /** DRA is known to be in use, but the ResourceSlices could not be read. */
  readonly areSlicesUnknown: boolean;
}

function lacksAdvertisedDevices({ node, isYoung, expectsDevices, areSlicesUnknown }: NodeFacts): boolean {
  const isLabelled = ACCELERATOR_LABEL in node.labels;
  if (isYoung)
    return (isLabelled || expectsDevices) && advertisedAccelerators(node).length + publishedAccelerators(node) === 0;
  // Once it has had its time, its devices may go by any name. With no label, it may simply run no plugin for them.
  if (!isLabelled || extendedResources(node).length > 0) return false;
  // A plugin that has failed leaves its resource listed, at zero.
  const mayHaveSlices = areSlicesUnknown && !Object.keys(node.allocatable).some(isAccelerator);
  return !mayHaveSlices && (node.slices ?? []).every(({ driver }) => isAuxiliaryDriver(driver));
}

/** A pod that runs with its claims shows that the devices work, whatever their driver is called. */
function runsClaimedDevices({ pods }: NodeFacts): boolean {
  return pods.some((pod) => pod.isReady && hasResourceClaims(pod));
}

export function isNodeReady(facts: NodeFacts, settings: Settings): boolean {
  return isReadyApartFromDevices(facts.node, settings) && (!lacksAdvertisedDevices(facts) || runsClaimedDevices(facts));
}

export function isReadyApartFromDevices(node: Node, settings: Settings): boolean {
  const { conditions } = node;
  return (
    conditions.includes('Ready') &&
    !conditions.includes('DiskPressure') &&
    !conditions.includes('NetworkUnavailable') &&
    !node.taints.some((taint) => makesUnready(taint, settings))
  );
}

/** The drain is called off, and only the node's marks remain to be undone. */
export function isBeingRestored(node: Node, record: DeletionRecord | undefined): boolean {
  return (record?.phase === 'cancelling' || record?.phase === 'cancelled') && bearsMarksOf(node, record);
}

/** A new instance enters a warm pool through the same states as one that leaves service, but has no workload. */
function isLeavingService({ instance, pods }: NodeFacts): boolean {
  return instance !== undefined && isLeaving(instance) && (!isWarm(instance) || pods.some(isWorkload));
}

export function conditionOf(facts: NodeFacts, isReady: boolean): NodeCondition {
  const { node, instance, record } = facts;
  if (record?.phase === 'draining') return 'draining';
  if (record?.phase === 'terminating' || record?.phase === 'done' || isLeavingService(facts)) return 'leaving';
  if (instance && isWarm(instance) && !isReady) return 'parked';
  if (hasTaint(node, DELETION_TAINT)) return instance && isActive(instance) ? 'draining' : 'leaving';
  if ((instance && !isActive(instance)) || node.conditions.includes('Suspended')) return 'parked';
  if (!isReady && facts.isYoung) return 'starting';
  if (node.setAside) return 'set-aside';
  return isReady ? 'ready' : 'unready';
}
