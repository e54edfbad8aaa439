import { currentPools, deviceId } from '../../model/devices.js';
import type { Node } from '../../model/node.js';
import { isPastDeadline, type Pod } from '../../model/pod.js';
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
  return ACCELERATOR_LABEL in node.labels ? extendedResources(node) : publishedAccelerators(node) > 0 ? [] : undefined;
}

/** For each of the node's pools, the share of its devices that the pods' claims hold. */
function poolShares(node: Node, pods: readonly Pod[], { claimOf }: PlanInput): number[] {
  const held = new Set(
    pods.flatMap(
      (pod) => pod.resourceClaims?.flatMap((entry) => claimOf(pod, entry)?.allocation?.deviceIds ?? []) ?? [],
    ),
  );
  if (held.size === 0) return [];
  return currentPools(node.slices ?? []).map((slices) => {
    const ids = slices.flatMap(({ driver, pool, devices }) => devices.map(({ name }) => deviceId(driver, pool, name)));
    return ids.filter((id) => held.has(id)).length / (ids.length || 1);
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
  const shares = node.slices
    ? poolShares(
        node,
        pods.filter((pod) => !isIgnored(pod) && counts(pod)),
        input,
      )
    : [];
  const utilization = Math.max(0, ...(devices ?? ['cpu', 'memory']).map(ratioOf), ...shares);
  const threshold = devices ? options.scaleDownGpuUtilizationThreshold : options.scaleDownUtilizationThreshold;
  return { utilization, isUnderUsed: utilization <= threshold };
}
