import type { IterationContext } from '../context.js';
import { counted } from '../model/finding.js';
import type { Plan } from '../model/plan.js';
import type { Snapshot } from '../model/snapshot.js';
import { makePlan } from '../planning/planner.js';
import { mayActOn, WRONG_CLUSTER } from '../policy/stand-down.js';
import { ChangeLog } from '../reporting/change-log.js';
import { reportIntentions } from '../reporting/decisions.js';
import { metricsOf } from '../reporting/metrics.js';
import { reportVerdicts } from '../reporting/verdicts.js';
import type { ControlState } from '../store/control.js';
import type { IterationStatus } from '../store/status.js';
import { act } from './act/act.js';
import { Actor } from './act/actor.js';
import { failedReads, lastingItems, OptionalReadsFailed, reportItems } from './faults.js';
import type { Phases } from './kills.js';
import { observe } from './observe.js';
import { reportOutsideChanges } from './outside-changes.js';
import { relayCommands } from './relay.js';

const MAX_NAMED_PROBLEMS = 5;

function shrinkingGroupsOf(plan: Plan, { groups }: Snapshot): string[] {
  const losing = plan.nodes.filter(({ state }) => ['idle', 'under-utilized-drainable', 'unready'].includes(state));
  const rolling = groups.filter(({ rollout }) => rollout !== undefined).map(({ name }) => name);
  return [
    ...new Set([
      ...[...losing, ...plan.replacements, ...plan.withdrawals, ...plan.unregisteredRemovals].flatMap(
        ({ group }) => group ?? [],
      ),
      ...rolling,
    ]),
  ];
}

/** Observe, plan, act, report. */
export async function runIteration(
  context: IterationContext,
  control: ControlState,
  phases: Phases,
  noteStatus: (changes: Partial<IterationStatus>) => void,
): Promise<void> {
  const { settings, clock, reporter, sink } = context;
  await relayCommands(context, control);
  const observation = await observe(context, control, (reached) => noteStatus({ reached }));
  const { snapshot } = observation;
  await phases.enter('plan');
  const nowMs = clock.nowMs();
  const { plan, memory } = makePlan(snapshot, observation.memory.value, settings, nowMs);
  const changes = new ChangeLog(memory.reported, nowMs);
  const actor = new Actor(context, observation, memory, phases.lockForActions());

  const mayAct = mayActOn(plan.standDown, settings);
  if (mayAct) await phases.enter('act');
  const isAsPlanned = mayAct && (await act(actor, plan, changes));
  await phases.enter('report');
  await reportOutsideChanges(context, { observation, plan, changes, lastStatus: control.status?.value, nowMs });
  if (!mayAct) reportIntentions(reporter, plan, changes);
  reportItems(reporter, observation, control, { changes, mayAct });
  reportVerdicts(reporter, { plan, snapshot, namespace: settings.namespace, nowMs }, changes);

  const readProblems = failedReads(snapshot, plan);
  const problems = [
    ...lastingItems(observation, control).map(({ message }) => message),
    ...readProblems,
    ...actor.failures,
  ];
  const isSuccessful = problems.length === 0 && plan.standDown?.reason !== WRONG_CLUSTER;
  const metrics = metricsOf({ plan, snapshot, settings, changes, nowMs }, isSuccessful);

  // Saved before the time of the plan is, so that no timer can skip a plan that would have reset it.
  await observation.memory.save({ ...actor.memory, reported: changes.toMemory() });
  noteStatus({ lastPlannedAtMs: nowMs, standDown: plan.standDown, shrinkingGroups: shrinkingGroupsOf(plan, snapshot) });
  noteStatus({ clusterUid: memory.cluster.identity?.uid });
  // Room that the plan found by cancelling a drain is not there until that drain is cancelled.
  if (isAsPlanned) noteStatus({ clearances: plan.clearances });

  sink.publishMetrics(metrics);
  if (problems.length > 0) {
    const message = `${counted(problems.length, 'problem')}. ${problems.slice(0, MAX_NAMED_PROBLEMS).join(' ')}`;
    throw problems.length === readProblems.length ? new OptionalReadsFailed(message) : new Error(message);
  }
  if (isSuccessful) noteStatus({ lastSucceededAtMs: nowMs });
  if (actor.actionCount > 0) {
    const details = { nodes: plan.nodes.length, pendingPods: plan.pods.length, actions: actor.actionCount };
    reporter.log({ event: 'iteration-finished', message: `${counted(actor.actionCount, 'action')} tried.`, details });
  }
}
