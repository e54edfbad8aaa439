import type { Settings } from '../../config/settings.js';
import type { Node } from '../../model/node.js';
import { isPastDeadline, type Pod } from '../../model/pod.js';
import { amountOf, type Resources } from '../../model/resources.js';
import { isExpendable } from '../../policy/drain-rules/rule.js';
import type { GroupOptions } from '../../policy/group-tags.js';

export const ACCELERATOR_LABEL = 'k8s.amazonaws.com/accelerator';
const GPU_RESOURCES = ['nvidia.com/gpu', 'amd.com/gpu', 'habana.ai/gaudi', 'gpu.intel.com/xe', 'microsoft.com/directx'];

export function advertisedGpu(node: Node): string | undefined {
  return GPU_RESOURCES.find((name) => amountOf(node.allocatable, name) > 0);
}

/** Requests over allocatable: the higher of CPU and memory, or on a GPU node the GPUs alone. */
export function measureUse(
  node: Node,
  pods: readonly Pod[],
  settings: Settings,
  options: GroupOptions,
  nowMs: number,
): { utilization: number; isUnderUsed: boolean } {
  const isIgnored = (pod: Pod): boolean =>
    pod.isDaemon ? options.ignoreDaemonSetsUtilization : pod.isMirror && settings.ignoreMirrorPodsUtilization;
  const ratioOf = (read: (resources: Resources) => number | undefined): number => {
    let requested = 0;
    let available = read(node.allocatable) ?? 0;
    for (const pod of pods) {
      const amount = read(pod.needs.requests) ?? 0;
      if (isIgnored(pod)) available -= amount;
      else if (!isExpendable(pod, settings) && !isPastDeadline(pod, nowMs)) requested += amount;
    }
    return available > 0 ? requested / available : 0;
  };
  const gpu = advertisedGpu(node);
  if (gpu === undefined && !(ACCELERATOR_LABEL in node.labels)) {
    const utilization = Math.max(
      ratioOf(({ cpu }) => cpu),
      ratioOf(({ memory }) => memory),
    );
    return { utilization, isUnderUsed: utilization <= options.scaleDownUtilizationThreshold };
  }
  const utilization = gpu === undefined ? 0 : ratioOf((resources) => resources[gpu]);
  return { utilization, isUnderUsed: utilization <= options.scaleDownGpuUtilizationThreshold };
}
