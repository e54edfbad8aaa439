import { expect, it } from 'vitest';
import { parseFlags, sortFlagsAlone } from '../../lambda/config/flags.js';
import { findForeignFlag } from '../../lambda/config/foreign-flags.js';
import { ALL_FIELDS } from '../../lambda/config/schema/schema.js';
import { sourcesIn } from '../package/sources.js';
import { problemsOf } from './support.js';

/** Those of Cluster Autoscaler 1.36, and some that older releases had. */
const AUTOSCALER_FLAGS = `
  address allowed-scheduler-names async-node-groups aws-use-static-instance-list balance-similar-node-groups
  balancing-ignore-label balancing-label blocking-system-pod-distruption-timeout bulk-mig-instances-listing-enabled
  bypassed-scheduler-names capacity-buffer-controller-enabled capacity-buffer-pod-dry-run-enabled
  capacity-buffer-pod-injection-enabled capacity-quotas-enabled check-capacity-batch-processing cloud-config
  cloud-provider cluster-name cluster-snapshot-parallelism clusterapi-cloud-config-authoritative
  cordon-node-before-terminating cores-total daemonset-eviction-for-empty-nodes
  daemonset-eviction-for-occupied-nodes debugging-snapshot-enabled drain-priority-config
  dynamic-node-delete-delay-after-taint-enabled emit-per-nodegroup-metrics enable-csi-node-aware-scheduling
  enable-dynamic-resource-allocation enable-proactive-scaleup enable-provisioning-requests
  enforce-node-group-min-size estimator expander expendable-pods-priority-cutoff fastpath-binpacking-enabled
  force-delete-failed-nodes force-delete-unregistered-nodes force-ds frequent-loops-enabled gce-concurrent-refreshes
  gpu-total grpc-expander-cert grpc-expander-url ignore-daemonsets-utilization ignore-mirror-pods-utilization
  ignore-taint initial-node-group-backoff-duration kube-api-content-type kube-client-burst kube-client-qps
  kubeconfig kubernetes leader-elect leader-elect-lease-duration leader-elect-resource-name logtostderr
  max-allocatable-difference-ratio max-autoprovisioned-node-group-count max-binpacking-time
  max-bulk-soft-taint-count max-bulk-soft-taint-time max-drain-parallelism max-empty-bulk-delete max-failing-time
  max-free-difference-ratio max-graceful-termination-sec max-inactivity max-node-group-backoff-duration
  max-node-provision-time max-node-skip-eval-time-tracker-enabled max-node-startup-time
  max-nodegroup-binpacking-duration max-nodes-per-scaleup max-nodes-total max-pod-eviction-time
  max-scale-down-parallelism max-startup-time max-total-unready-percentage memory-difference-ratio memory-total
  min-replica-count namespace new-pod-scale-up-delay node-autoprovisioning-enabled node-delete-delay-after-taint
  node-deletion-batcher-interval node-deletion-candidate-ttl node-deletion-delay-timeout node-group-auto-discovery
  node-group-backoff-reset-timeout node-info-cache-expire-time node-removal-latency-tracking-enabled nodes
  ok-total-unready-count parallel-drain parallel-scale-up pod-injection-limit predicate-parallelism profiling
  provisioning-request-initial-backoff-time record-duplicated-events regional salvo-scale-up salvo-scale-up-budget
  scale-down-candidates-pool-min-count scale-down-candidates-pool-ratio scale-down-delay-after-add
  scale-down-delay-after-delete scale-down-delay-after-failure scale-down-delay-type-local scale-down-enabled
  scale-down-gpu-utilization-threshold scale-down-non-empty-candidates-count scale-down-simulation-timeout
  scale-down-unneeded-time scale-down-unready-enabled scale-down-unready-time scale-down-utilization-threshold
  scale-from-unschedulable scale-up-from-zero scaleup-simulation-for-skipped-node-groups-enabled scan-interval
  scheduler-config-file skip-nodes-with-custom-controller-pods skip-nodes-with-local-storage
  skip-nodes-with-system-pods startup-taint startup-taint-prefix status-config-map-name status-taint stderrthreshold
  unremovable-node-recheck-timeout user-agent v write-status-configmap
`
  .trim()
  .split(/\s+/);

it("honours, notices or refuses each of Cluster Autoscaler's flags, by name", () => {
  for (const flag of AUTOSCALER_FLAGS) {
    const { assignments, notices, problems } = sortFlagsAlone([`--${flag}=1`]);
    const outcomes = [...assignments.map(({ source }) => `${source} is honoured`), ...notices, ...problems];
    expect(outcomes).toEqual([expect.stringMatching(`^--${flag} is (honoured$|ignored: |not supported: )`)]);
  }
});

it('lets a refused flag through when it asks for nothing', () => {
  const harmless = ['--enable-provisioning-requests=false', '--drain-priority-config=', '--estimator=binpacking'];
  expect(parseFlags(harmless).notices).toHaveLength(3);
  expect(problemsOf(() => parseFlags(['--enable-provisioning-requests', '--drain-priority-config=0:5']))).toHaveLength(
    2,
  );
});

it('gives each flag one meaning', () => {
  const flags = ALL_FIELDS.flatMap(({ flag, formerFlags = [] }) => [flag, ...formerFlags]);
  expect(new Set(flags).size).toBe(flags.length);
  expect(flags.filter((flag) => findForeignFlag(flag))).toEqual([]);
});

it('has no setting that the functions never read', () => {
  const code = [...sourcesIn('lambda')].flatMap(([path, text]) => (path.startsWith('lambda/config/') ? [] : [text]));
  const words = new Set(code.join().match(/\w+/g));
  expect(ALL_FIELDS.map(({ name }) => name).filter((name) => !words.has(name))).toEqual([]);
});
