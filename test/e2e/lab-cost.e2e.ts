import { describe, expect, it } from 'vitest';
import { useScene } from './lab-scene.js';
import { deployment } from './lab-workloads.js';

const SPOT_NOTICE_MS = 120_000;

const scene = useScene({ flags: ['--expander=price', '--consolidation=replace', '--lifecycle-hook=drain'] });

describe.concurrent('on a real control plane', () => {
  it('empties a spot instance on its warning, and gets one node in its place', async () => {
    const group = scene.addGroup({ name: 'spot', isSpot: true });
    await scene.apply(deployment({ name: 'worker', pool: 'spot', millicores: 3000, graceSeconds: 5 }));
    await scene.runsOn('worker', ['spot-1']);

    scene.lab.account.interruptSpot(group.instances[0]!.id);
    await scene.terminated('spot-1');
    await scene.runsOn('worker', ['spot-2']);
    await scene.iterations(3);
    expect(group).toMatchObject({ desiredCapacity: 1, launchCount: 2 });
  });

  it("fits an hour's grace into a spot warning", async () => {
    const group = scene.addGroup({ name: 'brief', isSpot: true });
    await scene.apply(deployment({ name: 'trainer', pool: 'brief', millicores: 3000, graceSeconds: 3600 }));
    await scene.runsOn('trainer', ['brief-1']);
    const [pod] = await scene.running('trainer');

    const reclaimAtMs = Date.now() + SPOT_NOTICE_MS;
    scene.lab.account.interruptSpot(group.instances[0]!.id);
    const { deletionTimestamp } = await scene.evicted(pod.metadata.name);
    expect(Math.abs(Date.parse(deletionTimestamp) - reclaimAtMs)).toBeLessThan(SPOT_NOTICE_MS / 4);
  });

  it('replaces a large node with a cheaper one, which is there before the pod is evicted', async () => {
    const messages: string[] = [];
    scene.lab.account.on('notification', ({ message }) => messages.push(message));
    scene.addGroup({ name: 'large', instanceType: 'm5.4xlarge' }, 'api');
    await scene.apply(deployment({ name: 'api', pool: 'api', graceSeconds: 15 }));
    await scene.runsOn('api', ['large-1']);
    const [pod] = await scene.running('api');

    scene.addGroup({ name: 'small', instanceType: 'm5.large' }, 'api');
    const { deletionTimestamp, deletionGracePeriodSeconds } = await scene.evicted(pod.metadata.name);
    const evictedAtMs = Date.parse(deletionTimestamp) - deletionGracePeriodSeconds * 1000;
    expect(Date.parse((await scene.node('small-1')).metadata.creationTimestamp)).toBeLessThanOrEqual(evictedAtMs);
    await scene.terminated('large-1');
    await scene.runsOn('api', ['small-1']);

    await scene.iterations(10);
    expect([scene.sizesOf('large'), scene.sizesOf('small')]).toEqual([[1, 0], [1]]);
    expect(messages).toContainEqual(expect.stringContaining('large-1'));
  });

  it('drains an instance that its group lets go of, and completes the hook', async () => {
    const group = scene.addGroup({ name: 'hooked', hook: { name: 'drain', heartbeatTimeoutSeconds: 3600 } });
    await scene.apply(deployment({ name: 'queue', pool: 'hooked', millicores: 3000, graceSeconds: 10 }));
    await scene.runsOn('queue', ['hooked-1']);

    const input = { InstanceId: group.instances[0]!.id, ShouldDecrementDesiredCapacity: false };
    scene.lab.account.call('autoscaling', 'TerminateInstanceInAutoScalingGroup', input);
    await scene.terminated('hooked-1');
    await scene.runsOn('queue', ['hooked-2']);
    expect(scene.sizesOf('hooked')).toEqual([1]);
  });
});

it('did all of that with no failed invocation', () => {
  expect(scene.errors()).toEqual([]);
});
