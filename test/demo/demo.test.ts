import { beforeAll, describe, expect, it } from 'vitest';
import { HOUR_MS, MINUTE_MS } from '../../lambda/model/time.js';
import type { DemoResult, TimelineKind } from '../../sim/demo/result.js';
import { runDemo } from '../../sim/demo/run.js';

let day: DemoResult;

beforeAll(async () => {
  day = await runDemo();
}, 10 * MINUTE_MS);

/** What Ebbtide did between this part of the story and the next. */
function answersTo(story: RegExp, kind: TimelineKind): string[] {
  const start = day.timeline.findIndex((entry) => entry.kind === 'story' && story.test(entry.message));
  expect(start).not.toBe(-1);
  const later = day.timeline.slice(start + 1);
  const end = later.findIndex((entry) => entry.kind === 'story');
  return later
    .slice(0, end === -1 ? undefined : end)
    .filter((entry) => entry.kind === kind)
    .map(({ message }) => message);
}

describe('the demo day', () => {
  it('keeps every promise, and leaves no pod waiting and no drain running', () => {
    expect(day.summary.violations).toEqual([]);
    expect(day.samples.at(-1)?.pendingPods).toBe(0);
    expect(day.drains.filter(({ outcome }) => outcome === 'running')).toEqual([]);
  });

  it('grows once for the burst', () => {
    expect(answersTo(/A burst/, 'scale-up')).toEqual([expect.stringContaining('general')]);
  });

  it('finishes the drain that crashed', () => {
    expect(day.summary.crashes).toBe(1);
    const node = answersTo(/A crash/, 'recovery')[0]?.split(':')[0];
    expect(day.drains.filter((drain) => drain.node === node)).toMatchObject([{ outcome: 'terminated' }]);
  });

  it('waits out a grace period of three hours, and no longer', () => {
    expect(day.summary.longestDrainMs).toBeGreaterThanOrEqual(3 * HOUR_MS);
    expect(day.summary.longestDrainMs).toBeLessThan(3 * HOUR_MS + 5 * MINUTE_MS);
  });

  it('cancels a drain for a pod that fits on its node, and grows for one that does not', () => {
    expect(answersTo(/A 2-core/, 'cancel')).toEqual([expect.stringContaining('thumbnails')]);
    expect(answersTo(/A 2-core/, 'scale-up')).toEqual([]);
    expect(answersTo(/A 3.5-core/, 'scale-up')).toHaveLength(1);
    expect(day.summary.drainsCancelled).toBe(1);
  });

  it('replaces nodes for maintenance, keeps each service up, and lets a job finish', () => {
    const [first, second] = day.drains.filter(({ cause }) => cause === 'maintenance');
    expect([first?.outcome, second?.outcome]).toEqual(['terminated', 'terminated']);
    expect(answersTo(/maintenance/, 'drain')).toEqual(
      expect.arrayContaining([
        expect.stringContaining('default/web has 6 of 7 replicas Ready'),
        expect.stringContaining('default/checkout is restarted'),
        expect.stringMatching(/default\/report.* is left to finish/),
      ]),
    );
    expect(day.timeline.map(({ message }) => message)).toContainEqual(
      expect.stringContaining('web 6 of 7, checkout 1 of 1. The job report ran to its end.'),
    );
  });

  it('keeps the node that a slow volume is being made for', () => {
    expect(answersTo(/database/, 'scale-up')).toHaveLength(1);
    expect(answersTo(/database/, 'blocked')).toEqual([expect.stringContaining('db-0')]);
    expect(day.drains.filter(({ group }) => group === 'data')).toEqual([]);
    expect(day.summary.longestPendingMs).toBeGreaterThan(25 * MINUTE_MS);
  });

  it('names the pod that makes a node undrainable, in the timeline and in the plan', () => {
    expect(answersTo(/no controller/, 'blocked')).toEqual([expect.stringContaining('notebook')]);
    expect(day.plan.nodes.flatMap(({ blockers }) => blockers.map(({ reason }) => reason))).toContain('NotReplicated');
    expect(day.plan.nodes.map(({ state }) => state)).toContain('draining');
  });

  it('has a short timeline, and counts that add up', () => {
    const { nodesLaunched, nodesRemoved } = day.summary;
    expect(day.timeline.length).toBeLessThan(50);
    expect(day.samples.at(-1)?.nodes).toBe((day.samples[0]?.nodes ?? 0) + nodesLaunched - nodesRemoved);
    expect(day.drains.filter(({ outcome }) => outcome === 'terminated')).toHaveLength(nodesRemoved);
  });
});
