import { describe, expect, it } from 'vitest';
import { DELETION_TAINT, RESTARTED_FOR_ANNOTATION } from '../../lambda/model/well-known.js';
import { HOSTNAME } from '../support/objects.js';
import { until, useScene } from './lab-scene.js';
import { watchService } from './lab-service-watch.js';
import { budget, COLD, deployment, statefulSet } from './lab-workloads.js';

const SPOT_NOTICE_MS = 120_000;
const TAINTED = expect.objectContaining({ key: DELETION_TAINT });

const scene = useScene({
  flags: [
    '--max-node-provision-time=45s',
    '--max-pod-eviction-time=10s',
    '--max-node-startup-time=20s',
    '--scale-down-unready-time=5s',
  ],
});

const watch = (app: string, replicas: number) => watchService(scene.lab.plane, app, replicas);
const uidsOf = (pods: any[]) => pods.map(({ metadata }) => metadata.uid);
const templateOf = async (app: string) =>
  (await scene.get(`/apis/apps/v1/namespaces/default/deployments/${app}`)).spec.template;
const restored = (node: string) =>
  until(async () => expect((await scene.node(node)).spec.taints ?? []).not.toContainEqual(TAINTED));

/** Two replicas with no budget, one each on two nodes that can go. */
async function addTwins(app: string, podSpec: object = {}) {
  const podAffinityTerm = { topologyKey: HOSTNAME, labelSelector: { matchLabels: { app } } };
  const podAntiAffinity = { preferredDuringSchedulingIgnoredDuringExecution: [{ weight: 100, podAffinityTerm }] };
  const workload = { name: app, pool: app, replicas: 2, readyAfterSeconds: 10 };
  const pool = await scene.addPool(
    app,
    3,
    deployment({ ...workload, podSpec: { affinity: { podAntiAffinity }, ...podSpec } }),
  );
  expect(await scene.nodesOf(app)).toEqual([`${app}-2`, `${app}-3`]);
  return pool;
}

describe.concurrent('on a real control plane', () => {
  it('26: keeps one of two replicas Ready while both their nodes go', async () => {
    const { kept } = await addTwins('twins');
    const service = await watch('twins', 2);
    scene.lowerMinimum('twins');
    for (const node of ['twins-2', 'twins-3']) await scene.terminated(node);
    await service.whole();
    expect(await scene.nodesOf('twins')).toEqual([kept, kept]);
    expect(service.fewestReady()).toBe(1);
  });

  it('26: keeps the other replica when a successor never gets Ready', async () => {
    const { pods } = await addTwins('cold', COLD);
    await scene.warmUp('cold');
    const service = await watch('cold', 2);
    scene.lowerMinimum('cold');
    await scene.logged({
      reason: 'WorkloadUnavailable',
      event: 'drain-failed',
      message: expect.stringContaining('default/cold'),
    });
    const survivors = (await scene.running('cold')).filter(({ metadata }) => uidsOf(pods).includes(metadata.uid));
    expect(survivors).toHaveLength(1);
    await restored(survivors[0].spec.nodeName);
    await scene.iterations(5);
    expect(service.fewestReady()).toBe(1);
  });

  it("27: has a single replica's successor Ready before it goes", async () => {
    const { kept, other, pods } = await scene.addPair(
      'solo',
      deployment({ name: 'solo', pool: 'solo', readyAfterSeconds: 10 }),
    );
    const service = await watch('solo', 1);
    scene.lowerMinimum('solo');
    await scene.terminated(other);
    expect(await scene.nodesOf('solo')).toEqual([kept]);
    expect(service.fewestReady()).toBe(1);
    expect(scene.evictionStatuses(pods[0].metadata.name)).toEqual([]);
    expect((await templateOf('solo')).metadata.annotations).toEqual({ [RESTARTED_FOR_ANNOTATION]: expect.any(String) });
  });

  it('27: undoes a restart whose successor never gets Ready', async () => {
    const { other, pods } = await scene.addPair(
      'leader',
      deployment({ name: 'leader', pool: 'leader', podSpec: COLD }),
    );
    await scene.warmUp('leader');
    const [service, template] = [await watch('leader', 1), await templateOf('leader')];
    scene.lowerMinimum('leader');
    await scene.logged({ node: other, event: 'drain-failed', reason: 'RestartFailed' });
    await restored(other);
    await until(async () => expect(uidsOf(await scene.running('leader'))).toEqual(uidsOf(pods)));
    expect(await templateOf('leader')).toEqual(template);
    expect(service.fewestReady()).toBe(1);
  });

  it('27: evicts a single replica that is recreated, not rolled', async () => {
    const workload = deployment({ name: 'once', pool: 'once' });
    const recreated = { ...workload, spec: { ...workload.spec, strategy: { type: 'Recreate' } } };
    const { kept, other, pods } = await scene.addPair('once', recreated);
    const service = await watch('once', 1);
    scene.lowerMinimum('once');
    await scene.terminated(other);
    await scene.runsOn('once', [kept]);
    await service.whole();
    expect(scene.evictionStatuses(pods[0].metadata.name)).toEqual([201]);
    expect((await templateOf('once')).metadata.annotations).toBeUndefined();
  });

  it('29: moves three pods under a budget within a spot warning, and leaves no surplus', async () => {
    const group = scene.addGroup({ name: 'spot', isSpot: true });
    const workload = deployment({ name: 'trio', pool: 'spot', replicas: 3, millicores: 1000, readyAfterSeconds: 5 });
    await scene.apply(workload, budget('trio', { maxUnavailable: 1 }));
    const service = await watch('trio', 3);

    const reclaimAtMs = Date.now() + SPOT_NOTICE_MS;
    scene.lab.account.interruptSpot(group.instances[0]!.id);
    expect(await scene.terminated('spot-1')).toBeLessThan(reclaimAtMs);
    await service.whole();
    expect(await scene.nodesOf('trio')).toEqual(['spot-2', 'spot-2', 'spot-2']);
    expect(service.fewestReady()).toBe(2);
    await scene.iterations(5);
    expect(scene.sizesOf('spot')).toEqual([1, 2, 1]);
    expect(group.launchCount).toBe(2);
  });

  it("32: replaces a dead node at its group's minimum, and its StatefulSet serves again", async () => {
    const group = scene.addGroup({ name: 'dead', minSize: 1, maxSize: 5 });
    await until(() => scene.node('dead-1'));
    await scene.apply(statefulSet({ name: 'db', pool: 'dead' }));
    const service = await watch('db', 1);

    scene.lab.kubelets.kill('dead-1');
    await scene.runsOn('db', ['dead-2']);
    await service.whole();
    expect(group).toMatchObject({ desiredCapacity: 1, launchCount: 2, instances: [{ lifecycleState: 'InService' }] });
  });
});

it('did all of that with no failed invocation', () => {
  expect(scene.errors()).toEqual([]);
});
