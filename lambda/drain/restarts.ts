import type { Deployment } from '../model/deployment.js';
import { podKey, type Pod } from '../model/pod.js';
import type { Restart } from '../model/record.js';
import { formatDuration } from '../model/time.js';
import { fitsBesideItself, mayBeRestarted, RESTART_FAILED, rollsWithoutGap } from '../policy/restarts.js';
import { isAvailable } from '../policy/availability.js';
import type { Workload } from '../policy/workloads.js';
import { podSubject } from '../reporting/subjects.js';
import type { Drain } from './drain.js';
import type { Refusal } from './pacing.js';
import { isRestartOverdue, undoRestart } from './undo-restart.js';

/** A refusal by a restart that has failed names its workload. */
export interface RestartRefusal extends Refusal {
  readonly workload?: string;
}

export function restartOf({ record }: Drain, { namespace }: Pod, { owner }: Workload): Restart | undefined {
  return record.restarts?.find((each) => each.namespace === namespace && each.deployment === owner.name);
}

function awaitingSuccessor(pod: Pod, { name }: Workload): Refusal {
  const message = `${name} is being restarted, and ends the pod once its successor is Ready.`;
  return { reason: 'AwaitingSuccessor', pod: podKey(pod), message, isPassing: true };
}

function saveRestart(drain: Drain, earlier: Restart | undefined, next: Restart | undefined): Promise<void> {
  const others = (drain.record.restarts ?? []).filter((each) => each !== earlier);
  return drain.save({ restarts: next ? [...others, next] : others });
}

/** An earlier drain's restart has stalled, and its record may be lost. The old pod is then the only one that can serve. */
export function refusalByEarlierRestart(drain: Drain, pod: Pod, workload: Workload): RestartRefusal | undefined {
  if (!workload.isRestarting || !mayBeRestarted(workload, drain.context.settings)) return undefined;
  if (workload.pods.some((other) => other.uid !== pod.uid && isAvailable(other))) return undefined;
  const message = `An earlier restart of ${workload.name} has stalled, and was not undone. \`kubectl rollout undo\` ends it.`;
  return { reason: RESTART_FAILED, pod: podKey(pod), message, isPassing: false, workload: workload.name };
}

/** The pod's Deployment, if a restart can move the pod, or if it is set aside so that this cannot be told. */
export async function findRestartable(drain: Drain, pod: Pod, workload: Workload): Promise<Deployment | undefined> {
  const { cluster, settings } = drain.context;
  if (!mayBeRestarted(workload, settings)) return undefined;
  const deployment = await cluster.readDeployment(pod.namespace, workload.owner.name);
  if (deployment?.setAside) return deployment;
  if (!deployment || !rollsWithoutGap(deployment)) return undefined;
  if (!fitsBesideItself(pod, pod.claims.length > 0 ? await cluster.listPvcs(pod.namespace) : [])) return undefined;
  const fault = await cluster.findRestartPolicyFault();
  if (fault === undefined) return deployment;
  const message = `${workload.name} is not restarted, so its only pod is evicted. ${fault}`;
  drain.log({ event: 'notice', level: 'warning', reason: 'RestartPolicyMissing', message, pod: podKey(pod) });
  return undefined;
}

/** Undefined when the API server refuses the restart, so that the pod has to be evicted. */
export async function startRestart(
  drain: Drain,
  pod: Pod,
  workload: Workload,
  deployment: Deployment,
): Promise<Refusal | undefined> {
  const { cluster, reporter } = drain.context;
  const { namespace, name, generation, restartedFor } = deployment;
  const restart = { namespace, deployment: name, podUid: pod.uid, startedAtMs: drain.nowMs, generation, restartedFor };
  await saveRestart(drain, undefined, restart);
  const { outcome, message: answer } = await cluster.markRestart(deployment, drain.record.removalId);
  if (outcome === 'patched') {
    const message = `${workload.name} is restarted, so that the successor of ${podKey(pod)} is Ready before it goes.`;
    drain.log({ event: 'workload-restarted', reason: drain.record.cause, message, pod: podKey(pod) });
    reporter.announce({ subject: podSubject(pod), type: 'Normal', reason: 'ScaleDown', message });
    drain.note({ evictedAtMs: drain.nowMs });
    return awaitingSuccessor(pod, workload);
  }
  // After a conflict the next step finds out whether this very patch, sent twice, was the other change.
  if (outcome === 'conflict') return awaitingSuccessor(pod, workload);
  await saveRestart(drain, restart, undefined);
  const message = `${workload.name} could not be restarted, so its only pod is evicted. ${answer}`;
  drain.log({ event: 'notice', level: 'warning', reason: 'RestartRefused', message, pod: podKey(pod) });
  return undefined;
}

/** Why the restart will not move the pod, if that is known by now. */
function failureOf(drain: Drain, restart: Restart, deployment: Deployment | undefined): string | undefined {
  const { settings } = drain.context;
  if (deployment && deployment.restartedFor !== drain.record.removalId) return 'Someone reverted the restart.';
  if (!isRestartOverdue(restart, drain.nowMs, settings)) return undefined;
  return `Its successor was not Ready beside it within ${formatDuration(settings.maxNodeProvisionTimeMs)}.`;
}

/** Undefined when the restart no longer stands in the way: it never took effect, or the successor is Ready. */
export async function followRestart(
  drain: Drain,
  pod: Pod,
  workload: Workload,
  restart: Restart,
): Promise<RestartRefusal | undefined> {
  let { failure } = restart;
  if (failure === undefined) {
    const deployment = await drain.context.cluster.readDeployment(restart.namespace, restart.deployment);
    if (deployment?.generation === restart.generation) return void (await saveRestart(drain, restart, undefined));
    failure = failureOf(drain, restart, deployment);
    if (failure === undefined) return awaitingSuccessor(pod, workload);
    // A long minReadySeconds, or a pause, keeps the old pod beside a Ready successor.
    if (workload.pods.some((other) => other.uid !== pod.uid && isAvailable(other))) return undefined;
    await saveRestart(drain, restart, { ...restart, failure });
  }
  await undoRestart(drain.context, drain.record, restart);
  const message = `${workload.name} could not be moved by a restart. ${failure}`;
  return { reason: RESTART_FAILED, pod: podKey(pod), message, isPassing: false, workload: workload.name };
}
