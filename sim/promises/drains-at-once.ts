import type { DeletionRecord } from '../../lambda/model/record.js';
import { HOUR_MS, MINUTE_MS, SECOND_MS } from '../../lambda/model/time.js';
import { isCounted } from '../account/state.js';
import type { SimInstance } from '../account/types.js';
import { HARD_TAINT, hasTaint, isReady } from '../cluster/facts.js';
import type { RecordChange } from '../record-log.js';
import type { Run } from '../runtime/call.js';
import type { WorldView } from '../world-view.js';
import type { Moment } from './history.js';
import { hasOptedOut } from './new-nodes.js';
import type { Watch } from './watch.js';

const DEFAULT_ROLL_PERCENT = 10;
const MAX_UNREADY_PERCENT = 20;
/** Beyond the longest grace: the hour that is promised, and the time in which a run makes up its mind. */
const DEADLINE_LEAD_MS = HOUR_MS + MINUTE_MS;

/** The drains that share one budget. */
interface Pool {
  readonly causes: readonly DeletionRecord['cause'][];
  readonly phases: readonly DeletionRecord['phase'][];
  /** Applies without `--disruption-budget`. */
  readonly defaultPercent: number;
}

const POOLS: readonly Pool[] = [
  {
    causes: ['drift', 'max-age', 'maintenance', 'manual'],
    phases: ['waiting', 'draining'],
    defaultPercent: DEFAULT_ROLL_PERCENT,
  },
  { causes: ['unneeded', 'cheaper', 'preferred-group', 'drift', 'max-age'], phases: ['draining'], defaultPercent: 100 },
];

function percentOf(percent: number, count: number): number {
  return Math.ceil((percent * count) / 100);
}

function managedInstances({ account, machines }: WorldView): SimInstance[] {
  const instances = account.groups().flatMap((group) => (hasOptedOut(group) ? [] : group.instances));
  return instances.filter((instance) => machines.nodeOf(instance));
}

/** Measures at the start of each run that may plan. Returns that figure and the present one. */
function measuredDuringRuns(world: WorldView, measure: () => number): (run: Run) => number[] {
  const atStart = new WeakMap<Run, number>();
  world.autoscaler.listen({ started: (run) => void (run.kind !== 'drain' && atStart.set(run, measure())) });
  return (run) => [atStart.get(run) ?? [], measure()].flat();
}

function hasEntered({ before, after }: RecordChange, phases: Pool['phases']): boolean {
  return phases.includes(after.phase) && !(before?.removalId === after.removalId && phases.includes(before.phase));
}

/** Goes by the earliest time ever announced, since Ebbtide may have missed a later event. */
function watchDeadlines({ account, machines, cluster, clock }: WorldView): (instanceId: string) => boolean {
  const earliestById = new Map<string, number>();
  account.on('event', ({ source, resources }) => {
    for (const id of source === 'aws.health' ? resources : []) {
      earliestById.set(
        id,
        Math.min(earliestById.get(id) ?? Infinity, ...(account.instance(id)?.deadlines.values() ?? [])),
      );
    }
  });
  return (id) => {
    const instance = account.instance(id);
    const pods = cluster.store.podsOn((instance && machines.nodeOf(instance)?.metadata.name) ?? '');
    const graceSeconds = Math.max(0, ...pods.map(({ spec }) => spec.terminationGracePeriodSeconds));
    return (earliestById.get(id) ?? Infinity) - clock.nowMs() <= graceSeconds * SECOND_MS + DEADLINE_LEAD_MS;
  };
}

/** P5: no drain gets its turn while its budget is used up, unless AWS's deadline is near. */
export function watchDisruptionBudget({ world, history, report }: Watch): void {
  const managedCounts = measuredDuringRuns(world, () => managedInstances(world).length);
  const isDeadlineNear = watchDeadlines(world);
  const startedAtMs = world.clock.nowMs();
  const allowedFor = ({ defaultPercent }: Pool, { cause }: DeletionRecord, run: Run): number => {
    const { amount, unit } = world.autoscaler.settings.disruptionBudget ?? { amount: defaultPercent, unit: 'percent' };
    const allowed = unit === 'nodes' ? amount : percentOf(amount, Math.max(...managedCounts(run)));
    return cause === 'manual' || cause === 'maintenance' ? Math.max(1, allowed) : allowed;
  };
  for (const pool of POOLS) {
    const admissions = new Map<string, { readonly at: Moment; readonly by: Run }>();
    world.records.onChange((change) => {
      const { after, call } = change;
      const { run } = call;
      if (!pool.causes.includes(after.cause) || !hasEntered(change, pool.phases)) return;
      if (change.before?.phase === 'terminating' || isDeadlineNear(after.instanceId)) return;
      // The drains that an earlier release began are taken over as they are.
      if (after.createdAtMs < startedAtMs) return;
      // Removing a dead node disrupts nothing, and a node that someone else has tainted is draining already.
      const node = world.cluster.store.nodes.get(after.node?.name ?? '');
      if (
        node &&
        (!isReady(node) || hasTaint(node, HARD_TAINT)) &&
        (after.cause === 'manual' || after.cause === 'maintenance')
      )
        return;
      admissions.set(after.removalId, { at: history.now(), by: run });
      const running = world.records.open().filter(({ instanceId, removalId, cause, phase }) => {
        // A record outlasts an instance that AWS has taken out of service.
        const instance = world.account.instance(instanceId);
        if (instance === undefined || !isCounted(instance)) return false;
        const admission = admissions.get(removalId);
        const isKnown = admission !== undefined && (admission.by === run || admission.at < history.startOf(run));
        return isKnown && pool.causes.includes(cause) && pool.phases.includes(phase);
      });
      const allowed = allowedFor(pool, after, run);
      if (running.length <= allowed) return;
      report(
        'P5',
        `${run.id} made ${after.instanceId} (${after.cause}) drain ${running.length} of a budget of ${allowed}`,
      );
    });
  }
}

/** P5: one repair at a time in a group, and none while so many nodes are unready that the fault lies elsewhere. */
export function watchRepairs({ world, report }: Watch): void {
  const { cluster, machines, records } = world;
  const wasReady = new Set<string | undefined>();
  cluster.store.nodes.onChange(({ after }) => {
    if (after && isReady(after)) wasReady.add(after.metadata.uid);
  });
  const isUnready = (instance: SimInstance): boolean => {
    const node = machines.nodeOf(instance);
    return node !== undefined && isCounted(instance) && !isReady(node) && wasReady.has(node.metadata.uid);
  };
  const excessesOfUnready = measuredDuringRuns(world, () => {
    const managed = managedInstances(world);
    const leaving = new Set(records.open().flatMap(({ cause, instanceId }) => (cause === 'repair' ? [] : instanceId)));
    const unready = managed.filter((instance) => isUnready(instance) && !leaving.has(instance.id));
    return unready.length - percentOf(MAX_UNREADY_PERCENT, managed.length);
  });
  records.onChange((change) => {
    const { after, call } = change;
    const phases = ['waiting', 'draining', 'terminating'] as const;
    if (after.cause !== 'repair' || !hasEntered(change, phases)) return;
    const repairs = records
      .open()
      .filter(
        ({ cause, group, phase }) =>
          cause === 'repair' && group === after.group && phases.some((each) => each === phase),
      );
    if (repairs.length > 1) report('P5', `${call.run.id} started a second repair in ${after.group}`);
    if (Math.min(...excessesOfUnready(call.run)) > 0) {
      report('P5', `${call.run.id} started a repair with more than ${MAX_UNREADY_PERCENT}% of the nodes unready`);
    }
  });
}
