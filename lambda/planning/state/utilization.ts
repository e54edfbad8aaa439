import type { Settings } from '../../config/settings.js';
import type { Node } from '../../model/node.js';
import { isPastDeadline, type Pod } from '../../model/pod.js';
import { amountOf } from '../../model/resources.js';
import { isExpendable } from '../../policy/drain-rules/rule.js';
import type { GroupOptions } from '../../policy/group-tags.js';
import { ACCELERATOR_LABEL, advertisedAccelerators, extendedResources } from './accelerators.js';

/** The resources by which the use of a GPU node is measured. Undefined for any other node. */
function devicesOf(node: Node): string[] | undefined {
  const accelerators = advertisedAccelerators(node);
  if (accelerators.length > 0) return accelerators;
  return ACCELERATOR_LABEL in node.labels ? extendedResources(node) : undefined;
}

/** Requests over allocatable: the higher of CPU and memory, or on a GPU node the highest of its kinds of device. */
export function measureUse(
  node: Node,
  pods: readonly Pod[],
  settings: Settings,
  options: GroupOptions,
  nowMs: number,
): { utilization: number; isUnderUsed: boolean } {
  const isIgnored = (pod: Pod): boolean =>
    pod.isDaemon ? options.ignoreDaemonSetsUtilization : pod.isMirror && settings.ignoreMirrorPodsUtilization;
  const ratioOf = (resource: string): number => {
    let requested = 0;
    let available = amountOf(node.allocatable, resource);
    for (const pod of pods) {
      const amount = amountOf(pod.needs.requests, resource);
      if (isIgnored(pod)) available -= amount;
      else if (!isExpendable(pod, settings) && !isPastDeadline(pod, nowMs)) requested += amount;
    }
    return available > 0 ? requested / available : 0;
  };
  const devices = devicesOf(node);
  const utilization = Math.max(0, ...(devices ?? ['cpu', 'memory']).map(ratioOf));
  const threshold = devices ? options.scaleDownGpuUtilizationThreshold : options.scaleDownUtilizationThreshold;
  return { utilization, isUnderUsed: utilization <= threshold };
}
