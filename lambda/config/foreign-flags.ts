/** Flags of Cluster Autoscaler that have no setting here. */
export interface ForeignFlags {
  /** Flags that take a value. A trailing `*` matches any suffix. */
  readonly valued?: readonly string[];
  readonly switches?: readonly string[];
  readonly reason: string;
  /** When present, the flags are refused unless they have this value, which asks for nothing that Ebbtide lacks. */
  readonly refusedUnless?: string;
}

function words(text: string): readonly string[] {
  return text.trim().split(/\s+/);
}

const IGNORED: readonly ForeignFlags[] = [
  {
    valued: words('address max-inactivity max-failing-time max-startup-time user-agent feature-gates'),
    switches: words('profiling debugging-snapshot-enabled'),
    reason: 'there is no long-running process to serve, probe or tune',
  },
  {
    valued: words('kubernetes kubeconfig kube-api-content-type kube-client-qps kube-client-burst cloud-config'),
    reason: 'Ebbtide sets up its own connections to the cluster and to AWS',
  },
  {
    valued: words(`leader-elect-lease-duration leader-elect-renew-deadline leader-elect-retry-period
      leader-elect-resource-lock leader-elect-resource-namespace`),
    switches: ['leader-elect'],
    reason: 'a lock in DynamoDB takes the place of leader election',
  },
  {
    valued:
      words(`v vmodule stderrthreshold alsologtostderrthreshold logging-format log-flush-frequency log-dir log-file
      log-file-max-size log-backtrace-at log-json-info-buffer-size log-text-info-buffer-size`),
    switches: words(`logtostderr alsologtostderr add-dir-header one-output skip-headers skip-log-headers
      legacy-stderr-threshold-behavior log-json-split-stream log-text-split-stream`),
    reason: 'the log is one JSON line a decision, with no levels to choose',
  },
  {
    switches: words(`record-duplicated-events node-removal-latency-tracking-enabled
      max-node-skip-eval-time-tracker-enabled`),
    reason: 'metrics are a fixed few, and Events are written on change',
  },
  {
    valued: words(`predicate-parallelism cluster-snapshot-parallelism max-nodegroup-binpacking-duration
      max-binpacking-time scale-down-simulation-timeout unremovable-node-recheck-timeout
      scale-down-non-empty-candidates-count scale-down-candidates-pool-ratio scale-down-candidates-pool-min-count`),
    switches: words(`fastpath-binpacking-enabled scaleup-simulation-for-skipped-node-groups-enabled
      filter-out-schedulable-pods-uses-packing`),
    reason: 'an iteration judges every node and pending pod, up to a work limit of its own',
  },
  {
    valued: ['salvo-scale-up-budget'],
    switches: words('salvo-scale-up parallel-scale-up'),
    reason: 'one iteration always grows as many groups as it needs',
  },
  { switches: ['frequent-loops-enabled'], reason: 'iterations follow --scan-interval and failed launches' },
  { switches: ['force-ds'], reason: 'every DaemonSet that would run on a new node is always counted' },
  { switches: ['scale-from-unschedulable'], reason: 'a new node is never assumed to be cordoned' },
  { switches: ['enable-csi-node-aware-scheduling'], reason: 'volume attach limits always count on new nodes' },
  { switches: ['aws-use-static-instance-list'], reason: 'instance types are always read from EC2' },
  {
    valued: ['node-info-cache-expire-time'],
    reason: 'what nodes have shown of their group lasts until newer nodes show otherwise',
  },
  { valued: ['node-deletion-candidate-ttl'], reason: 'unneeded timers are kept in DynamoDB' },
  {
    valued: words('node-deletion-batcher-interval max-bulk-soft-taint-time'),
    switches: words('parallel-drain dynamic-node-delete-delay-after-taint-enabled'),
    reason: 'each drain runs by itself, and an iteration paces its own writes',
  },
  {
    switches: words('force-delete-unregistered-nodes force-delete-failed-nodes'),
    reason: 'AWS refuses to go below a minimum in any case',
  },
  {
    valued: words('gce-* cloud-provider-gce-* max-autoprovisioned-node-group-count'),
    switches: words(`regional gce-expander-ephemeral-storage-support bulk-mig-instances-listing-enabled
      clusterapi-cloud-config-authoritative async-node-groups node-autoprovisioning-enabled`),
    reason: 'it is for other cloud providers',
  },
  {
    valued: words('provisioning-request-* check-capacity-* pod-injection-limit'),
    switches: words('check-capacity-batch-processing capacity-buffer-pod-dry-run-enabled'),
    reason: 'it tunes a feature that Ebbtide does not have',
  },
];

const REFUSED: readonly ForeignFlags[] = [
  { valued: ['cloud-provider'], refusedUnless: 'aws', reason: 'Ebbtide runs on AWS only' },
  { valued: ['estimator'], refusedUnless: 'binpacking', reason: 'bin packing is the only estimator' },
  {
    valued: ['drain-priority-config'],
    refusedUnless: '',
    reason: 'pods are not evicted in order of priority; each gets its own grace period',
  },
  { valued: words('grpc-expander-url grpc-expander-cert'), refusedUnless: '', reason: 'there is no grpc expander' },
  {
    valued: ['scheduler-config-file'],
    refusedUnless: '',
    reason: "only kube-scheduler's default filters are modelled",
  },
  {
    switches: ['capacity-quotas-enabled'],
    refusedUnless: 'false',
    reason: 'CapacityQuota objects are not read; use --cores-total, --memory-total or --max-nodes-total',
  },
  {
    switches: ['enable-provisioning-requests'],
    refusedUnless: 'false',
    reason: 'ProvisioningRequest objects are not read',
  },
  {
    switches: words(
      'enable-proactive-scaleup capacity-buffer-controller-enabled capacity-buffer-pod-injection-enabled',
    ),
    refusedUnless: 'false',
    reason: 'room is kept ahead of pods only by --headroom',
  },
];

export const FOREIGN_FLAGS = [...IGNORED, ...REFUSED];

export function namesOf({ valued = [], switches = [] }: ForeignFlags): readonly string[] {
  return [...valued, ...switches];
}

export function findForeignFlag(flag: string): ForeignFlags | undefined {
  return FOREIGN_FLAGS.find((flags) =>
    namesOf(flags).some((name) => (name.endsWith('*') ? flag.startsWith(name.slice(0, -1)) : name === flag)),
  );
}
