import type { Item } from '../../lambda/ports/table.js';
import { describeCall, type Call, type Run } from '../runtime/call.js';
import type { WorldView } from '../world-view.js';
import { hasOptedOut } from './new-nodes.js';
import { beforeCall, type Watch } from './watch.js';

const ACTIONS = new Set([
  'SetDesiredCapacity',
  'TerminateInstanceInAutoScalingGroup',
  'SetInstanceProtection',
  'CompleteLifecycleAction',
  'patch nodes',
  'patch deployments',
  'evict pods',
]);

const UNSTARTED = new Set(['queued', 'waiting']);
const STARTED = new Set(['waiting', 'draining']);

export function isLeaseHeld({ cluster, clock, autoscaler: { settings } }: WorldView): boolean {
  const lease = cluster.store.opaque('leases').get(`${settings.namespace}/${settings.leaderLeaseName}`);
  if (lease === undefined) return false;
  const { renewTime, leaseDurationSeconds } = lease.spec as { renewTime: string; leaseDurationSeconds: number };
  return clock.nowMs() < Date.parse(renewTime) + leaseDurationSeconds * 1000;
}

/** P9: no action in the wrong cluster, beside Cluster Autoscaler, in a dry run, or on a group that has opted out. */
export function watchStandDown({ world, report }: Watch): void {
  const { account, autoscaler, cluster, clock } = world;
  const quotedUid = JSON.stringify(cluster.store.opaque('namespaces').get('kube-system')?.metadata.uid);
  const oldBeforeMs = clock.nowMs() - autoscaler.settings.maxNodeProvisionTimeMs;
  let hasNotedUid = false;
  beforeCall(world, 'PutItem', ({ input }) => (hasNotedUid ||= (input as Item).body.includes(quotedUid)));
  const canTellCluster = (): boolean =>
    hasNotedUid ||
    account.groups().some(({ instances }) => instances.some(({ launchedAtMs }) => launchedAtMs < oldBeforeMs));
  const reasonNow = (): string | undefined => {
    if (world.reachedCluster !== cluster && canTellCluster()) return 'in the wrong cluster';
    if (isLeaseHeld(world)) return 'while Cluster Autoscaler held its lease';
    return autoscaler.settings.dryRun ? 'in a dry run' : undefined;
  };

  // A reason counts against a run only if it has held at every one of the run's calls.
  const lastingReasons = new WeakMap<Run, string | undefined>();
  autoscaler.listen({ started: (run) => lastingReasons.set(run, reasonNow()) });
  world.gate.observe({
    arriving(call) {
      const reason = lastingReasons.get(call.run);
      if (reason !== undefined && reason !== reasonNow()) lastingReasons.set(call.run, undefined);
      if (!ACTIONS.has(call.operation)) return;
      if (lastingReasons.get(call.run) !== undefined) report('P9', `${describeCall(call)} acted ${reason}`);
      const { AutoScalingGroupName, InstanceId = '' } = call.input as Partial<Record<string, string>>;
      const group = account.groupsByName.get(AutoScalingGroupName ?? account.instance(InstanceId)?.group ?? '');
      if (group && hasOptedOut(group)) report('P9', `${describeCall(call)} acted on a group that opted out`);
    },
  });
}

/** The reads that every plan depends on. A successful list makes up for a failed watch. */
function basicReadOf({ operation, subject }: Call): string | undefined {
  if (operation === 'DescribeAutoScalingGroups') return `groups ${subject}`.trim();
  const resource = /^(?:list|watch) (pods|nodes|poddisruptionbudgets)$/.exec(operation)?.[1];
  return subject.includes('spec.nodeName') ? undefined : resource;
}

/** P9: a read that failed, and was not made good, leads to no resize, and to no drain that AWS has not forced. */
export function watchFailedReads({ world, deadlines, report }: Watch): void {
  const failedReads = new WeakMap<Run, Set<string>>();
  world.gate.observe({
    finished(call, { isHeard }) {
      const read = basicReadOf(call);
      if (read === undefined) return;
      if (isHeard) failedReads.get(call.run)?.delete(read);
      else failedReads.set(call.run, (failedReads.get(call.run) ?? new Set<string>()).add(read));
    },
  });
  const check = (call: Call, group: string | undefined): void => {
    const failed = [...(failedReads.get(call.run) ?? [])].filter(
      (read) => !read.includes(' ') || read === `groups ${group}`,
    );
    if (failed.length > 0) report('P9', `${describeCall(call)} followed a failed read of ${failed.join(' and ')}`);
  };
  beforeCall(world, 'SetDesiredCapacity', (call) =>
    check(call, (call.input as Partial<Record<string, string>>).AutoScalingGroupName),
  );
  world.records.onChange(({ before, after, call }) => {
    const earlierPhase = before?.removalId === after.removalId ? before.phase : 'queued';
    const isStarted = UNSTARTED.has(earlierPhase) && after.phase !== earlierPhase && STARTED.has(after.phase);
    const instance = world.account.instance(after.instanceId);
    const isForced = instance !== undefined && (instance.hook !== undefined || deadlines.isNear(instance));
    if (isStarted && !isForced) check(call, undefined);
  });
}
