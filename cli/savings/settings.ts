import { parseFlags } from '../../lambda/config/flags.js';
import type { Settings } from '../../lambda/config/settings.js';
import { advertisedAccelerators } from '../../lambda/model/accelerators.js';
import { builtInOwnerOf, isWorkload } from '../../lambda/model/pod.js';
import { type Change, editSettings } from './change.js';
import type { SteadyState } from './steady-state.js';
import { LOSES_LOCAL_DATA } from './workloads.js';

const HIGHER_THRESHOLD = 0.75;
const DRAINS_MORE = 'Fuller nodes are drained, so pods move more often, and less room is left for a burst.';
const STARTS_DRAINING = 'Pods are evicted from nodes that are not needed.';

/** The flags that the user is given are the ones that are planned with. */
function setting(flags: readonly string[], risk: string): Change {
  const subject = flags.join(' ');
  return {
    kind: 'setting',
    subject,
    remedy: `Deploy with ${subject}.`,
    risk,
    apply: editSettings((settings) => parseFlags(flags, settings).settings),
  };
}

/** Undefined when it is on already. A priority expander keeps its say. */
export function replacingByPrice({ expanders, consolidation }: Settings): Change | undefined {
  const flags = [
    ...(expanders.includes('price') ? [] : [`--expander=${expanders.includes('priority') ? 'priority,' : ''}price`]),
    ...(consolidation === 'replace' ? [] : ['--consolidation=replace']),
  ];
  const risk =
    'Nodes are swapped for cheaper ones, busy nodes too, so pods move more often. Pods move to any spot group that suits them.';
  return flags.length > 0 ? { ...setting(flags, risk), savesBySwaps: true } : undefined;
}

/** A change for each other setting that could be keeping nodes. */
export function settingChanges({ settings, snapshot: { cluster } }: SteadyState): Change[] {
  const pods = cluster.pods.filter(isWorkload);
  const candidates: [isWorthTrying: boolean, flag: string, risk: string][] = [
    [!settings.scaleDownEnabled, '--scale-down-enabled=true', STARTS_DRAINING],
    [settings.disruptionBudget?.amount === 0, '--disruption-budget=1', STARTS_DRAINING],
    [
      settings.scaleDownUtilizationThreshold < HIGHER_THRESHOLD,
      `--scale-down-utilization-threshold=${HIGHER_THRESHOLD}`,
      DRAINS_MORE,
    ],
    [
      settings.scaleDownGpuUtilizationThreshold < HIGHER_THRESHOLD &&
        cluster.nodes.some((node) => advertisedAccelerators(node).length > 0),
      `--scale-down-gpu-utilization-threshold=${HIGHER_THRESHOLD}`,
      DRAINS_MORE,
    ],
    [
      !settings.ignoreDaemonSetsUtilization && cluster.pods.some(({ isDaemon }) => isDaemon),
      '--ignore-daemonsets-utilization=true',
      DRAINS_MORE,
    ],
    [
      settings.skipNodesWithLocalStorage && pods.some(({ localVolumes }) => localVolumes.length > 0),
      '--skip-nodes-with-local-storage=false',
      `${LOSES_LOCAL_DATA} That holds for every workload, also those to come.`,
    ],
    [
      settings.skipNodesWithCustomControllerPods && pods.some((pod) => pod.controller && !builtInOwnerOf(pod)),
      '--skip-nodes-with-custom-controller-pods=false',
      'The pods of every operator are evicted, and one that does not recreate them loses them for good.',
    ],
    [settings.minReplicaCount > 0, '--min-replica-count=0', 'Workloads with few replicas are evicted too.'],
  ];
  return candidates.filter(([isWorthTrying]) => isWorthTrying).map(([, flag, risk]) => setting([flag], risk));
}
