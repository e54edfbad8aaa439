import { execFile, spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { dirname } from 'node:path';
import { promisify } from 'node:util';
import { SetDesiredCapacityCommand } from '@aws-sdk/client-auto-scaling';
import { expect, it, onTestFinished } from 'vitest';
import { createAwsClients } from '../../lambda/aws/clients.js';
import { findTools } from '../../sim/lab/tools.js';
import { until } from './lab-scene.js';

const run = promisify(execFile);
const MAIN = ['--import=tsx', 'sim/lab/main.ts'];

/** Does as a user does: starts the lab, and uses what it prints. */
async function startCommand(...args: string[]) {
  const tools = await findTools(['kubectl']);
  const child = spawn(process.execPath, [...MAIN, ...args], { stdio: ['ignore', 'pipe', 'inherit'] });
  const exited = once(child, 'exit');
  const stop = () => (child.kill('SIGINT'), exited);
  onTestFinished(async () => void (await stop()));
  let output = '';
  child.stdout.setEncoding('utf8').on('data', (text: string) => (output += text));
  await until(() => expect(output).toContain('Ctrl-C'));

  const env = Object.fromEntries([...output.matchAll(/^export (\w+)='(.*)'$/gm)].map((match) => match.slice(1)));
  const kubectl = async (line: string) =>
    (await run(tools.kubectl, line.split(' '), { env: { ...env, HOME: dirname(env.KUBECONFIG) } })).stdout.trim();
  for (const [, line] of output.matchAll(/^kubectl (?!get)(.*)$/gm)) await kubectl(line!);
  const isServing = async () =>
    expect(await kubectl('get deployment web -o jsonpath={.status.readyReplicas}')).toBe('10');
  return { env, kubectl, stop, output: () => output, serving: () => until(isServing) };
}

it('scales for the example that it prints, and leaves nothing behind', async () => {
  const { env, serving, output, stop } = await startCommand('--scan-interval=2s');
  await serving();
  expect(output()).toContain('scale-up');
  expect(await stop()).toEqual([0, null]);
  expect(existsSync(env.KUBECONFIG)).toBe(false);
});

it('leaves the scaling to someone else with --no-autoscaler', async () => {
  const { env, kubectl, serving, output } = await startCommand('--no-autoscaler');
  const { autoScaling } = createAwsClients({ endpoint: env.AWS_ENDPOINT_URL, timeoutMs: 60_000 });
  await autoScaling.send(new SetDesiredCapacityCommand({ AutoScalingGroupName: 'large', DesiredCapacity: 1 }));
  await serving();
  expect(await kubectl('get nodes -o name')).toBe('node/large-1');
  expect(await kubectl('get clusterroles -o name')).not.toContain('ebbtide');
  expect(output()).toContain('large: desired capacity 0 -> 1');
});

it('refuses a mistyped flag', async () => {
  await expect(run(process.execPath, [...MAIN, '--scan-intervall=2s'])).rejects.toMatchObject({
    code: 1,
    stderr: expect.stringContaining('--scan-intervall'),
  });
});
