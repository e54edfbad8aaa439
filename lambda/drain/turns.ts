import { concurrently } from '../concurrently.js';
import { groupBy } from '../model/collections.js';
import { podKey, type Pod } from '../model/pod.js';
import type { Cancellation } from '../model/record.js';
import { SECOND_MS } from '../model/time.js';
import { pdbRule } from '../policy/drain-rules/pdb.js';
import { setAsidePdbRule } from '../policy/drain-rules/set-aside.js';
import type { RuleContext } from '../policy/drain-rules/rule.js';
import {
  availabilityOf,
  excusableReplicas,
  isRecovering,
  shortageOf,
  successorOf,
  WORKLOAD_RECOVERING,
  type Availability,
} from '../policy/availability.js';
import type { Workload } from '../policy/workloads.js';
import type { Drain } from './drain.js';
import { CONCURRENT_EVICTIONS, evictPod, evictPods, type Eviction } from './evictions.js';
import type { Refusal } from './pacing.js';
import {
  findRestartable,
  followRestart,
  refusalByEarlierRestart,
  restartOf,
  startRestart,
  type RestartRefusal,
} from './restarts.js';
import { setAsideCancellation, readWorkload, TURN_TIME_MS } from './workloads.js';

const LEASE_WAIT_MS = 3 * SECOND_MS;

/** What came of trying to move one pod. */
export type Attempt = Eviction | RestartRefusal | { readonly cancellation: Cancellation };

/** What holds for every pod of one round of evictions. */
export interface Round {
  readonly drain: Drain;
  readonly rules: RuleContext;
  readonly lackOfRoom: Refusal | undefined;
  /** Maintenance is near, so a pod no longer waits for what is not on its way. */
  readonly isPressing: boolean;
}

function skipped(pod: Pod): Eviction {
  return { pod, outcome: 'skipped', message: '' };
}

function availabilityNow({ context, nowMs }: Drain, workload: Workload): Availability {
  return availabilityOf(workload, nowMs, context.settings.maxNodeProvisionTimeMs);
}

/** Whether the pod's budget can be expected to allow an eviction again. */
export async function isWorkloadRecovering(drain: Drain, pod: Pod): Promise<boolean> {
  const workload = await readWorkload(drain, pod);
  return workload !== undefined && isRecovering(availabilityNow(drain, workload));
}

function refusalOf({ drain, isPressing }: Round, pod: Pod, workload: Workload, evicted: number): Refusal | undefined {
  const availability = availabilityNow(drain, workload);
  // The read of the node is older, and the pod may have become Ready since.
  const isReady = workload.pods.find(({ uid }) => uid === pod.uid)?.isReady ?? pod.isReady;
  // The plan has judged the replicas that were stuck already when the drain began.
  const sinceMs = drain.record.createdAtMs - drain.context.settings.maxNodeProvisionTimeMs;
  const excusable = isPressing ? availability.stuck : excusableReplicas(pod, workload, availability, sinceMs);
  const judged: Pod = isPressing ? { ...pod, safeToEvict: 'true' } : pod;
  const afterEvictions = { ...availability, missing: availability.missing + evicted };
  const shortage = isReady ? shortageOf(judged, workload, afterEvictions, excusable) : undefined;
  if (!shortage) return undefined;
  const { reason, message } = shortage;
  return { reason, message, pod: podKey(pod), isPassing: reason === WORKLOAD_RECOVERING };
}

/** The lease keeps other drains from spending the same allowance between this read and these evictions. */
async function evictUnderLease(round: Round, pods: readonly Pod[], first: Pod, name: string): Promise<Attempt[]> {
  const { drain } = round;
  const { store, timeLeftMs } = drain.context;
  const lease = await store.leases.lockWorkload(name, { timeLeftMs: timeLeftMs(), maxWaitMs: LEASE_WAIT_MS });
  if (!lease) {
    const message = `Another drain is evicting from ${name}.`;
    return [{ reason: WORKLOAD_RECOVERING, pod: podKey(first), message, isPassing: true, isUntried: true }];
  }
  let isUnsure = false;
  try {
    let workload = await readWorkload(drain, first);
    const attempts: Attempt[] = [];
    let evicted = 0;
    for (const pod of pods.toSorted((a, b) => Number(a.isReady) - Number(b.isReady))) {
      const attempt = (workload && refusalOf(round, pod, workload, evicted)) ?? (await evictPod(drain, pod));
      attempts.push(attempt);
      if (!('outcome' in attempt) || attempt.outcome === 'refused' || attempt.retryAfterMs !== undefined) continue;
      isUnsure ||= attempt.outcome === 'retry';
      if (workload?.pods.some(({ uid, isReady }) => uid === pod.uid && isReady)) evicted++;
      // An unready pod that is evicted gets a successor, and so excuses no other.
      else workload &&= { ...workload, latestUnreadyAtMs: drain.nowMs };
    }
    return attempts;
  } finally {
    // An eviction with no answer may still arrive, so its lease is left to expire.
    if (!isUnsure) await lease.release();
  }
}

/** Takes no lease, since the Eviction API holds all drains to the PDB. */
async function evictUnderPdb(drain: Drain, pods: readonly Pod[], workload: Workload): Promise<Attempt[]> {
  const isPassing = isRecovering(availabilityNow(drain, workload));
  return (await evictPods(drain, pods)).map((eviction) =>
    eviction.outcome === 'refused' && isPassing
      ? { reason: 'EvictionRefused', pod: podKey(eviction.pod), message: eviction.message, isPassing }
      : eviction,
  );
}

async function moveReplicas(round: Round, pods: readonly Pod[], workload: Workload): Promise<Attempt[]> {
  const { drain, rules, lackOfRoom } = round;
  if (lackOfRoom) return [lackOfRoom];
  const covered = pods.filter((pod) => rules.pdbsOf(pod).length > 0);
  const others = pods.filter((pod) => !covered.includes(pod));
  const attempts = await evictUnderPdb(drain, covered, workload);
  const refusals = others.map((pod) => refusalOf(round, pod, workload, 0));
  const [first] = others;
  if (first && refusals.includes(undefined))
    return [...attempts, ...(await evictUnderLease(round, others, first, workload.name))];
  return [...attempts, ...refusals.filter((refusal) => refusal !== undefined)];
}

/** Undefined when the pod is to be evicted like any other replica. */
async function moveSingleReplica(round: Round, pod: Pod, workload: Workload): Promise<Attempt | undefined> {
  const { drain, rules, lackOfRoom, isPressing } = round;
  const restart = restartOf(drain, pod, workload);
  const refusal = restart && (await followRestart(drain, pod, workload, restart));
  if (refusal) return isPressing && !refusal.isPassing ? undefined : refusal;
  if (!pod.isReady || restartOf(drain, pod, workload)) return undefined;
  const successor = successorOf(pod, workload, drain.nowMs, drain.context.settings.maxNodeProvisionTimeMs);
  if (successor) {
    const message = `${workload.name} is starting ${podKey(successor)} in its place.`;
    return { reason: 'AwaitingSuccessor', pod: podKey(pod), message, isPassing: true };
  }
  const stalled = refusalByEarlierRestart(drain, pod, workload);
  if (stalled && !isPressing) return stalled;
  if (lackOfRoom) return lackOfRoom;
  // Not left to the Eviction API, which would evict the pod if the budget had just come to allow it.
  const budget = pdbRule(pod, rules) ?? setAsidePdbRule(pod, rules);
  if (budget) return { ...budget, pod: podKey(pod), isPassing: false };
  const deployment = await findRestartable(drain, pod, workload);
  const cancellation = deployment && setAsideCancellation(drain, pod, deployment);
  if (cancellation) return { cancellation };
  if (!deployment || deployment.setAside) return undefined;
  return (await drain.mayGoOn()) ? startRestart(drain, pod, workload, deployment) : skipped(pod);
}

/** Evicts or restarts as many of the pods as have room and as their workloads can spare. */
export async function moveInTurn(round: Round, pods: readonly Pod[]): Promise<Attempt[]> {
  const { drain, lackOfRoom } = round;
  const hasTime = (): boolean => drain.context.timeLeftMs() >= TURN_TIME_MS;
  const singles: { pod: Pod; workload: Workload }[] = [];
  const byController = [...groupBy(pods, ({ controller, uid }) => controller?.uid ?? uid).values()];
  const attempts = await concurrently(byController, CONCURRENT_EVICTIONS, async (siblings): Promise<Attempt[]> => {
    const [pod] = siblings;
    if (!pod || !hasTime()) return siblings.map(skipped);
    if (lackOfRoom && !drain.record.restarts?.length) return [lackOfRoom];
    const workload = await readWorkload(drain, pod);
    if (!workload) return lackOfRoom ? [lackOfRoom] : evictPods(drain, siblings);
    const cancellation = setAsideCancellation(drain, pod, workload);
    if (cancellation) return [{ cancellation }];
    if (workload.desired !== 1 || siblings.length > 1) return moveReplicas(round, siblings, workload);
    singles.push({ pod, workload });
    return [];
  });
  // One at a time, because each restart writes the record.
  for (const { pod, workload } of singles) {
    const attempt = hasTime() ? await moveSingleReplica(round, pod, workload) : skipped(pod);
    attempts.push(attempt ? [attempt] : await moveReplicas(round, [pod], workload));
  }
  return attempts.flat();
}
