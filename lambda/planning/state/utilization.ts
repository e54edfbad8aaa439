import type { Settings } from '../../config/settings.js';
import type { Node } from '../../model/node.js';
import { isPastDeadline, type Pod } from '../../model/pod.js';
import { amountOf } from '../../model/resources.js';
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
  const gpu = advertisedGpu(node);
  const isGpuNode = gpu !== undefined || ACCELERATOR_LABEL in node.labels;
  // One pass over the pods: in a large cluster, reaching a pod costs more than adding its requests.
  const requested = { cpu: 0, memory: 0, gpus: 0 };
  const ignored = { cpu: 0, memory: 0, gpus: 0 };
  for (const pod of pods) {
    if (!isIgnored(pod) && (isExpendable(pod, settings) || isPastDeadline(pod, nowMs))) continue;
    const { requests } = pod.needs;
    const sum = isIgnored(pod) ? ignored : requested;
    sum.cpu += requests.cpu ?? 0;
    sum.memory += requests.memory ?? 0;
    if (gpu !== undefined) sum.gpus += amountOf(requests, gpu);
  }
  const ratioOf = (field: keyof typeof requested, resource: string = field): number => {
    const available = amountOf(node.allocatable, resource) - ignored[field];
    return available > 0 ? requested[field] / available : 0;
  };
  const utilization = isGpuNode ? ratioOf('gpus', gpu) : Math.max(ratioOf('cpu'), ratioOf('memory'));
  const threshold = isGpuNode ? options.scaleDownGpuUtilizationThreshold : options.scaleDownUtilizationThreshold;
  return { utilization, isUnderUsed: utilization <= threshold };
}
