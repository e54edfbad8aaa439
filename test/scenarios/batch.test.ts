import { describe, expect, it } from 'vitest';
import type { Settings } from '../../lambda/config/settings.js';
import { HOUR_MS, MINUTE_MS, SECOND_MS } from '../../lambda/model/time.js';
import type { Workload } from '../../sim/cluster/workload.js';
import { requestDrain } from '../../sim/operator.js';
import { World } from '../../sim/world.js';
import { drainWorld, isOpen, isTainted, lastVerdict, nodesOf, operate, SAFE_TO_EVICT } from './support.js';

const JOB: Workload = { name: 'job', kind: 'Job', cpu: 0.5, runSeconds: HOUR_MS / SECOND_MS };

/** The names of the pods that run to their end from now on. */
function watchCompletions(world: World) {
  const completed: string[] = [];
  world.cluster.store.pods.onChange(({ after }) => {
    if (after?.status.phase === 'Succeeded') completed.push(after.metadata.name);
  });
  return completed;
}

describe('on an under-used node', () => {
  it.each<[string, Partial<Workload>]>([
    ["a Job's pod", {}],
    ['a pod that restarts on failure', { kind: 'Pod', restartPolicy: 'OnFailure' }],
    ['a pod that never restarts', { kind: 'Pod', restartPolicy: 'Never' }],
  ])('%s finishes, and the verdict names it meanwhile', async (_name, workload) => {
    const world = drainWorld([{ ...JOB, ...workload }]);
    const completed = watchCompletions(world);
    await world.run(55 * MINUTE_MS);
    expect(isOpen(world, 'general-2')).toBe(true);
    expect(lastVerdict(world, 'general-2')?.details?.blockers).toContainEqual(
      expect.objectContaining({ reason: 'WaitsForCompletion', pod: 'default/job-2' }),
    );
    await world.runUntil(() => !world.node('general-2'), 15 * MINUTE_MS);
    expect(completed).toEqual(['job-2']);
  });

  it.each<[string, Partial<Workload>]>([
    ['safe to evict', { annotations: { [SAFE_TO_EVICT]: 'true' } }],
    ['expendable', { priority: -100 }],
  ])("a Job's pod that is %s is evicted", async (_name, workload) => {
    const world = drainWorld([{ ...JOB, ...workload }]);
    await world.runUntil(() => !world.node('general-2'), 10 * MINUTE_MS);
    expect(nodesOf(world, 'job')).toEqual(['general-1']);
  });
});

describe('on a node that must go', () => {
  function busyWithJobs(settings: Partial<Settings>, job: Partial<Workload> = {}, on = ['general-1']) {
    return new World({
      groups: [{ name: 'general', desiredCapacity: on.length }],
      workloads: [{ ...JOB, cpu: 2.5, on, ...job }],
      settings,
    });
  }

  it.each<[string, Partial<Settings>, (world: World) => unknown]>([
    ['drift', { replaceDriftedNodes: true }, (world) => world.account.publishTemplateVersion('general')],
    ['max-age', { maxNodeAgeMs: HOUR_MS + MINUTE_MS }, () => undefined],
    ['maintenance', {}, (world) => world.account.scheduleMaintenance(world.instanceId('general-1'), 48 * HOUR_MS)],
    ['manual', {}, (world) => operate(world, (context) => requestDrain(context, 'general-1'))],
  ])('for %s, a Job runs out and no new one starts there', async (cause, settings, start) => {
    const world = busyWithJobs(settings);
    const completed = watchCompletions(world);
    await world.run(30 * SECOND_MS);
    await start(world);
    await world.runUntil(() => isTainted(world, 'general-1'), 10 * MINUTE_MS);
    world.apply({ ...JOB, name: 'later', runSeconds: 600 });
    await world.runUntil(() => world.readyPods('later').length > 0, 10 * MINUTE_MS);
    expect(nodesOf(world, 'later')).not.toContain('general-1');
    await world.runUntil(() => !world.node('general-1'), 70 * MINUTE_MS);
    expect(completed).toEqual(['later-2', 'job-1']);
    expect(world.records.all().filter(({ node }) => node?.name === 'general-1')).toMatchObject([
      { cause, phase: 'done' },
    ]);
  });

  it('the wait counts against the disruption budget', async () => {
    const settings = { replaceDriftedNodes: true, disruptionBudget: { amount: 1, unit: 'nodes' } } as const;
    const world = busyWithJobs(settings, {}, ['general-1', 'general-2']);
    world.account.publishTemplateVersion('general');
    await world.run(50 * MINUTE_MS);
    expect(['general-1', 'general-2'].filter((name) => isTainted(world, name))).toHaveLength(1);
  });

  it('the alarm is raised after a day, and the Job runs on', async () => {
    const world = busyWithJobs({ replaceDriftedNodes: true, scanIntervalMs: 5 * MINUTE_MS }, { runSeconds: undefined });
    world.account.publishTemplateVersion('general');
    await world.run(23 * HOUR_MS);
    expect(world.autoscaler.latestMetrics?.TroubledDrains).toBe(0);
    await world.run(2 * HOUR_MS);
    expect(world.autoscaler.latestMetrics?.TroubledDrains).toBe(1);
    expect(world.readyPods('job')).toMatchObject([{ metadata: { name: 'job-1' } }]);
  });

  it('a Job that would outlast the maintenance is evicted in time, with all its grace', async () => {
    const world = busyWithJobs({}, { runSeconds: undefined, graceSeconds: 600, shutdownSeconds: Infinity });
    world.account.scheduleMaintenance(world.instanceId('general-1'), 3 * HOUR_MS);
    await world.run(3 * HOUR_MS - SECOND_MS);
    expect(world.lines('pod-evicted')).toMatchObject([{ pod: 'default/job-1' }]);
    expect(world.pods('job')).toMatchObject([{ metadata: { name: 'job-2' } }]);
  });
});
