// Ebbtide's filters against kube-scheduler's. DIFFERENTIAL_SEEDS and DIFFERENTIAL_FIRST_SEED choose the clusters.
import { isDeepStrictEqual } from 'node:util';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { podKey } from '../../lambda/model/pod.js';
import { fitsNodes } from '../../lambda/scheduling/explain.js';
import { randomCluster } from '../scheduling/random-cluster.js';
import { clusterOf, type RawObject } from '../support/objects.js';
import { RealScheduler, type Verdicts } from './differential-scheduler.js';

const PENDING_PODS = 80;
const firstSeed = Number(process.env.DIFFERENTIAL_FIRST_SEED ?? 1);
const seeds = Array.from({ length: Number(process.env.DIFFERENTIAL_SEEDS ?? 12) }, (_, index) => firstSeed + index);

const scheduler = new RealScheduler();
beforeAll(() => scheduler.start());
afterAll(() => scheduler.stop());

function disagreements(objects: RawObject[], verdicts: Verdicts) {
  const cluster = clusterOf(objects);
  const pods = cluster.pods.filter((pod) => verdicts.fitsNodes.has(podKey(pod)));
  expect(pods.length).toBeGreaterThanOrEqual(PENDING_PODS);
  const ours = fitsNodes(cluster, pods);
  return pods
    .map((pod) => ({
      pod: podKey(pod),
      ebbtide: ours.get(pod.uid)?.toSorted(),
      scheduler: verdicts.fitsNodes.get(podKey(pod)),
    }))
    .filter((verdict) => !isDeepStrictEqual(verdict.ebbtide, verdict.scheduler));
}

test.each(seeds)('seed %i: every pending pod fits the nodes that kube-scheduler finds', async (seed) => {
  const written = randomCluster(seed, PENDING_PODS);
  let verdicts = await scheduler.judge(written, 100);
  // Nothing shows when the scheduler's caches have caught up. Lag goes away with time; a disagreement stays.
  if (disagreements(verdicts.objects, verdicts).length > 0) verdicts = await scheduler.judge(written, 3000);

  expect(disagreements(verdicts.objects, verdicts), 'as the API server holds them').toEqual([]);
  expect(disagreements(written, verdicts), "as written, without the API server's defaults").toEqual([]);
  expect([...verdicts.fitsNodes.values()].some((nodeNames) => nodeNames.length > 0)).toBe(true);
});
