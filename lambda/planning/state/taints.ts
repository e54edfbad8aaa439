import type { Settings } from '../../config/settings.js';
import type { Taint } from '../../model/node.js';
import { CANDIDATE_TAINT, CORDON_TAINT, DELETION_TAINT } from '../../model/well-known.js';

const STARTUP_PREFIXES = [
  'startup-taint.cluster-autoscaler.kubernetes.io/',
  'ignore-taint.cluster-autoscaler.kubernetes.io/',
];

const UNREADY_KEYS = new Set([
  'node.kubernetes.io/not-ready',
  'node.kubernetes.io/disk-pressure',
  'node.kubernetes.io/network-unavailable',
  'node.cloudprovider.kubernetes.io/uninitialized',
  // These agents lift their own taint once they run.
  'ebs.csi.aws.com/agent-not-ready',
  'efs.csi.aws.com/agent-not-ready',
  'node.cilium.io/agent-not-ready',
]);

const STATUS_KEYS = new Set([
  CANDIDATE_TAINT,
  CORDON_TAINT,
  DELETION_TAINT,
  'node.kubernetes.io/unreachable',
  'node.kubernetes.io/memory-pressure',
  'node.kubernetes.io/pid-pressure',
  'node.kubernetes.io/out-of-service',
  'node.cloudprovider.kubernetes.io/shutdown',
  'NodeWithImpairedVolumes',
]);

/** Who is rolling the group of a node with this taint, if anyone. */
export function rolloutOf(taint: Taint): string | undefined {
  if (taint.key === 'kops.k8s.io/scheduled-for-update') return 'a kOps rolling update';
  const isManagedUpdate = taint.key === 'eks.amazonaws.com/nodegroup' && taint.value === 'unschedulable';
  return isManagedUpdate ? 'a managed node group update' : undefined;
}

export function makesUnready({ key }: Taint, settings: Settings): boolean {
  const hasPrefix = (prefix: string): boolean => key.startsWith(prefix);
  return (
    UNREADY_KEYS.has(key) ||
    settings.startupTaints.includes(key) ||
    STARTUP_PREFIXES.some(hasPrefix) ||
    settings.startupTaintPrefixes.some(hasPrefix)
  );
}

/** The taints that a new node of the same group would keep once it is up. */
export function lastingTaints(taints: readonly Taint[], settings: Settings): Taint[] {
  const isStatus = ({ key }: Taint): boolean =>
    STATUS_KEYS.has(key) ||
    settings.statusTaints.includes(key) ||
    key.startsWith('status-taint.cluster-autoscaler.kubernetes.io/');
  return taints
    .filter((taint) => !makesUnready(taint, settings) && !isStatus(taint) && rolloutOf(taint) === undefined)
    .map(({ key, value, effect }) => ({ key, value, effect }));
}
