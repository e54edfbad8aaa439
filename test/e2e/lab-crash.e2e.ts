import { Duration } from 'aws-cdk-lib';
import { expect, it } from 'vitest';
import { DELETION_TAINT } from '../../lambda/model/well-known.js';
import type { AwsCall } from '../../sim/lab/aws/endpoint.js';
import type { LabFunction } from '../../sim/lab/stack/function.js';
import { until, useScene } from './lab-scene.js';
import { deployment } from './lab-workloads.js';

// A killed iteration keeps the lock for as long as it could have run, so this has a cluster to itself.
const scene = useScene({ props: { timeout: Duration.seconds(30) } });

/** Sends SIGKILL to the process that makes the next such call, after the call has taken effect and before its reply. */
function killAt(labFunction: LabFunction, operation: RegExp) {
  return new Promise((resolve) => {
    const listener = (call: AwsCall) => {
      const container = labFunction.containerWith(call.accessKeyId);
      if (!container || !operation.test(call.operation)) return;
      scene.lab.cloud.off('answered', listener);
      resolve(container.kill());
    };
    scene.lab.cloud.on('answered', listener);
  });
}

it('finishes a drain once, and still grows, after SIGKILL to both functions and the loss of the execution', async () => {
  const { iterationFunction, drainFunction, executions, failures } = scene.ebbtide;
  const { kept, other, pods } = await scene.addPair('app', deployment({ name: 'app', pool: 'app', graceSeconds: 20 }));
  const terminateCalls: object[] = [];
  scene.lab.cloud.on(
    'answered',
    ({ operation, input }) => operation.startsWith('Terminate') && terminateCalls.push(input),
  );
  scene.lowerMinimum('app');
  await scene.evicted(pods[0].metadata.name);

  await Promise.all([
    killAt(iterationFunction, /^DescribeAutoScalingGroups$/),
    killAt(drainFunction, /./).then(() => executions.stop()),
  ]);
  const lostReply = killAt(drainFunction, /^Terminate/);
  expect((await scene.node(other)).spec.taints).toContainEqual(expect.objectContaining({ key: DELETION_TAINT }));

  await scene.terminated(other);
  await lostReply;
  await until(() =>
    expect([...executions.byArn.values()].map(({ status }) => status)).toEqual(['ABORTED', 'SUCCEEDED']),
  );
  await scene.apply(deployment({ name: 'late', pool: 'app', millicores: 3000 }));
  await scene.runsOn('late', ['app-3']);
  await scene.runsOn('app', [kept]);
  expect(terminateCalls).toHaveLength(1);
  expect(scene.sizesOf('app')).toEqual([1, 2]);
  expect(failures.filter((failure) => failure.includes('SIGKILL'))).toHaveLength(3);
}, 600_000);
