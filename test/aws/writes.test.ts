import type { ServerResponse } from 'node:http';
import { describe, expect, it } from 'vitest';
import { createAccountPort } from '../../lambda/aws/account-adapter.js';
import { createAwsClients } from '../../lambda/aws/clients.js';
import { manualClock, serve } from '../kubernetes/support.js';
import { EVERY_GROUP } from './documents.js';
import { accountWith } from './embedded.js';

type Answer = (response: ServerResponse) => void;

const refusal = (status: number, code: string, message = 'No'): Answer => {
  const body = `<ErrorResponse><Error><Code>${code}</Code><Message>${message}</Message></Error></ErrorResponse>`;
  return (response) => response.writeHead(status).end(body);
};
const ACCEPTED = `<TerminateInstanceInAutoScalingGroupResponse><TerminateInstanceInAutoScalingGroupResult>
  <Activity><Description>Terminating EC2 instance: i-1</Description></Activity>
</TerminateInstanceInAutoScalingGroupResult></TerminateInstanceInAutoScalingGroupResponse>`;

/** Over HTTP, so that the SDK's own retries and timeouts take part. */
async function portAnswered(answer: Answer, timeoutMs = 60_000) {
  const { url, seen } = await serve((_, response) => answer(response));
  const port = createAccountPort(createAwsClients({ endpoint: url, timeoutMs }), EVERY_GROUP, manualClock());
  return { port, sent: () => seen.map(({ body }) => Object.fromEntries(new URLSearchParams(body))) };
}

it.each<[string, string, Answer, number?]>([
  ['success', 'accepted', (response) => response.end(ACCEPTED)],
  ['a departed instance', 'gone', refusal(400, 'ValidationError', 'Instance Id not found - No managed instance found')],
  ['the minimum', 'refused', refusal(400, 'ValidationError', 'Currently, desiredSize equals minSize (1).')],
  ['a missing permission', 'refused', refusal(403, 'AccessDenied')],
  ['an activity in progress', 'unknown', refusal(400, 'ScalingActivityInProgress')],
  ['throttling', 'throttled', refusal(400, 'Throttling')],
  ['contention', 'unknown', refusal(500, 'ResourceContention')],
  ['a reset connection', 'unknown', (response) => response.destroy()],
  ['silence', 'unknown', () => undefined, 1500],
  ['half a reply', 'unknown', (response) => response.write(ACCEPTED.slice(0, 50)), 1500],
])('sends terminate once, and takes %s for %s', async (_, outcome, answer, timeoutMs?: number) => {
  const { port, sent } = await portAnswered(answer, timeoutMs);
  expect((await port.terminate('i-1', true)).outcome).toBe(outcome);
  await expect
    .poll(sent, { timeout: 60_000 })
    .toMatchObject([{ InstanceId: 'i-1', ShouldDecrementDesiredCapacity: 'true' }]);
});

it('sends a new size once, but tries a read three times', async () => {
  const { port, sent } = await portAnswered(refusal(500, 'ResourceContention'));
  await expect(port.setDesiredCapacity('g', 3)).rejects.toThrow('No');
  expect(sent()).toMatchObject([{ AutoScalingGroupName: 'g', DesiredCapacity: '3', HonorCooldown: 'false' }]);
  await expect(port.readGroup('g')).rejects.toThrow('No');
  expect(sent()).toHaveLength(4);
});

it('protects instances fifty at a time', async () => {
  const { account, port, calls } = accountWith([{ name: 'g', desiredCapacity: 120, maxSize: 120 }]);
  const { instances } = account.group('g');
  await port.setProtection(
    'g',
    instances.map(({ id }) => id),
    true,
  );
  expect(instances.filter(({ isProtected }) => isProtected)).toHaveLength(120);
  expect(calls.map(({ input }) => input.InstanceIds.length)).toEqual([50, 50, 20]);
});

describe('a lifecycle hook', () => {
  const action = { group: 'g', instanceId: 'i-1', name: 'drain', token: 't' };

  it('is read by name', async () => {
    const { port } = accountWith([{ name: 'g', hook: { name: 'drain', heartbeatTimeoutSeconds: 60 } }]);
    expect(await port.readHook('g', 'drain')).toEqual({ heartbeatTimeoutMs: 60_000, globalTimeoutMs: 6_000_000 });
    expect(await port.readHook('g', 'other')).toBeUndefined();
  });

  it('is listed only if it holds terminations', async () => {
    const { port, hooks } = accountWith([{ name: 'g', hook: { name: 'drain', heartbeatTimeoutSeconds: 60 } }]);
    expect(await port.listTerminationHooks('g')).toEqual(['drain']);
    hooks.intercept = () => ({
      LifecycleHooks: [{ LifecycleHookName: 'warm-up', LifecycleTransition: 'autoscaling:EC2_INSTANCE_LAUNCHING' }],
    });
    expect(await port.listTerminationHooks('g')).toEqual([]);
  });

  it('may be over already', async () => {
    const { port, sent } = await portAnswered(refusal(400, 'ValidationError', 'No active Lifecycle Action found'));
    await port.heartbeatHook(action);
    await port.completeHook(action);
    expect(sent()).toMatchObject([
      { Action: 'RecordLifecycleActionHeartbeat', LifecycleHookName: 'drain', LifecycleActionToken: 't' },
      { Action: 'CompleteLifecycleAction', InstanceId: 'i-1', LifecycleActionResult: 'CONTINUE' },
    ]);
  });

  it('passes any other error on', async () => {
    const { port } = await portAnswered(refusal(403, 'AccessDenied', 'Not yours'));
    await expect(port.completeHook(action)).rejects.toThrow('Not yours');
  });
});
