import { sumBy } from '../../model/collections.js';
import { currentPools } from '../../model/devices.js';
import type { Node } from '../../model/node.js';
import { hasResourceClaims, isPastDeadline, type Pod } from '../../model/pod.js';
import { amountOf } from '../../model/resources.js';
import { isExpendable } from '../../policy/drain-rules/rule.js';
import type { GroupOptions } from '../../policy/group-tags.js';
import {
  ACCELERATOR_LABEL,
  advertisedAccelerators,
  extendedResources,
  publishedAccelerators,
} from '../../model/accelerators.js';
import type { PlanInput } from './input.js';

/** The resources by which the use of a GPU node is measured. Undefined for any other node. */
function devicesOf(node: Node): string[] | undefined {
  const accelerators = advertisedAccelerators(node);
  if (accelerators.length > 0) return accelerators;
  if (ACCELERATOR_LABEL in node.labels) return extendedResources(node);
  return publishedAccelerators(node) > 0 ? [] : undefined;
}

/** For each of the node's pools, the share of its devices that the pods' claims hold. */
function poolShares({ slices = [] }: Node, pods: readonly Pod[], { claimCatalog }: PlanInput): number[] {
  const held = new Set<string | undefined>();
  for (const pod of pods) {
    for (const { allocation } of claimCatalog.claimsOf(pod)) for (const id of allocation?.deviceIds ?? []) held.add(id);
  }
  return currentPools(slices).map((pool) => {
    const count = sumBy(pool, ({ devices }) => devices.length);
    return sumBy(pool, ({ devices }) => devices.filter(({ id }) => held.has(id)).length) / (count || 1);
  });
}

/** The highest share in use: of CPU and memory, or on a GPU node of its kinds of device, and of any pool of DRA devices. */
export function measureUse(
  node: Node,
  pods: readonly Pod[],
  options: GroupOptions,
  input: PlanInput,
): { utilization: number; isUnderUsed: boolean } {
  const { settings, nowMs } = input;
  const counts = (pod: Pod): boolean => !isExpendable(pod, settings) && !isPastDeadline(pod, nowMs);
  const isIgnored = (pod: Pod): boolean =>
    pod.isDaemon ? options.ignoreDaemonSetsUtilization : pod.isMirror && settings.ignoreMirrorPodsUtilization;
  const ratioOf = (resource: string): number => {
    let requested = 0;
    let available = amountOf(node.allocatable, resource);
    for (const pod of pods) {
      const amount = amountOf(pod.needs.requests, resource);
      if (isIgnored(pod)) available -= amount;
      else if (counts(pod)) requested += amount;
    }
    return available > 0 ? requested / available : 0;
  };
  const devices = devicesOf(node);
  const holdsDevices = (pod: Pod): boolean => hasResourceClaims(pod) && !isIgnored(pod) && counts(pod);
  const shares = node.slices ? poolShares(node, pods.filter(holdsDevices), input) : [];
  const utilization = Math.max(0, ...(devices ?? ['cpu', 'memory']).map(ratioOf), ...shares);
  const threshold = devices ? options.scaleDownGpuUtilizationThreshold : options.scaleDownUtilizationThreshold;
  return { utilization, isUnderUsed: utilization <= threshold };
}
