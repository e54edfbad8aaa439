import { finding } from '../../model/finding.js';
import { formatDuration } from '../../model/time.js';
import type { Rule } from './rule.js';

export const systemPodRule: Rule = (pod, { settings, nowMs, pdbsOf }) => {
  const timeoutMs = settings.blockingSystemPodDisruptionTimeoutMs;
  if (!settings.skipNodesWithSystemPods || pod.namespace !== 'kube-system') return undefined;
  if (nowMs - pod.createdAtMs > timeoutMs || pdbsOf(pod).length > 0) return undefined;
  return finding(
    'UnmovableKubeSystemPod',
    `It is a kube-system pod with no disruption budget, and under ${formatDuration(timeoutMs)} old.`,
    'Give it a PodDisruptionBudget, or set --skip-nodes-with-system-pods=false.',
  );
};
