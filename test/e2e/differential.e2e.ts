// Ebbtide's filters against kube-scheduler's. DIFFERENTIAL_SEEDS and DIFFERENTIAL_FIRST_SEED choose the clusters.
import { isDeepStrictEqual } from 'node:util';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { podKey } from '../../lambda/model/pod.js';
import { fitsNodes } from '../../lambda/scheduling/explain.js';
import { EXTENDED_LARGE_GPU } from '../scheduling/random-claim-specs.js';
import { randomCluster } from '../scheduling/random-cluster.js';
import { randomDeviceCluster } from '../scheduling/random-devices.js';
import { clusterOf, type RawObject } from '../support/objects.js';
import { RealScheduler, type Verdicts } from './differential-scheduler.js';

const PENDING_PODS = 80;
const firstSeed = Number(process.env.DIFFERENTIAL_FIRST_SEED ?? 1);
const seeds = (usualCount: number) =>
  Array.from({ length: Number(process.env.DIFFERENTIAL_SEEDS ?? usualCount) }, (_, index) => firstSeed + index);

function useScheduler(featureGates?: string[]) {
  const scheduler = new RealScheduler();
  beforeAll(() => scheduler.start(featureGates));
  afterAll(() => scheduler.stop());
  return scheduler;
}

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

/** The 1.34 scheduler lets a pod with a class's implicit resource name onto any node, so it is asked with the explicit one. */
function withImplicitName(raw: RawObject): RawObject {
  if (raw.kind !== 'Pod') return raw;
  return JSON.parse(JSON.stringify(raw).replaceAll(EXTENDED_LARGE_GPU, 'deviceclass.resource.kubernetes.io/large-gpu'));
}

async function expectAgreement(scheduler: RealScheduler, written: RawObject[]) {
  let verdicts = await scheduler.judge(written, 100);
  // Nothing shows when the scheduler's caches have caught up. Lag goes away with time; a disagreement stays.
  if (disagreements(verdicts.objects, verdicts).length > 0) verdicts = await scheduler.judge(written, 3000);

  expect(disagreements(verdicts.objects, verdicts), 'as the API server holds them').toEqual([]);
  expect(disagreements(written, verdicts), "as written, without the API server's defaults").toEqual([]);
  return verdicts;
}

describe('with the default feature gates', () => {
  const scheduler = useScheduler();

  test.each(seeds(12))('seed %i: every pending pod fits the nodes that kube-scheduler finds', async (seed) => {
    const verdicts = await expectAgreement(scheduler, randomCluster(seed, PENDING_PODS));
    expect([...verdicts.fitsNodes.values()].some((nodeNames) => nodeNames.length > 0)).toBe(true);
  });
});

// A scheduler of its own: with DRAExtendedResource, 1.34 lets a pod that needs huge pages onto a node that has none.
describe('with devices', () => {
  const scheduler = useScheduler(['DRADeviceTaints', 'DRAExtendedResource']);

  test.each(seeds(8))('seed %i: every pending pod fits the nodes that kube-scheduler finds', async (seed) => {
    const verdicts = await expectAgreement(scheduler, randomDeviceCluster(seed, PENDING_PODS));
    const { objects } = verdicts;
    expect(disagreements(objects.map(withImplicitName), verdicts), 'by the implicit resource name').toEqual([]);

    const claimants = objects.filter(({ kind, spec }: any) => kind === 'Pod' && !spec.nodeName && spec.resourceClaims);
    const fitting = claimants.filter(
      ({ metadata }) => verdicts.fitsNodes.get(`${metadata.namespace}/${metadata.name}`)!.length,
    );
    const refused = claimants.filter(({ status }: any) =>
      /cannot allocate all claims/.test(status.conditions[0].message),
    );
    expect(fitting.length, 'pods whose claims some node can meet').toBeGreaterThan(PENDING_PODS / 8);
    expect(refused.length, 'pods whose claims some node cannot meet').toBeGreaterThan(PENDING_PODS / 8);
  });
});
