import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { MINUTE_MS } from '../../lambda/model/time.js';
import { isTainted, SAFE_TO_EVICT } from '../scenarios/support.js';
import { folder } from './support.js';
import { ebbtideIn, generalNodes, jsonIn, runningWorld } from './world.js';

/** Replacement is off. Every node but the last is outdated, and a bare pod keeps the last of those. */
async function outdated(count: number) {
  const world = await runningWorld({
    groups: [{ name: 'general', desiredCapacity: count, maxSize: 30 }],
    workloads: [
      { name: 'web', cpu: 3, replicas: count, on: generalNodes(count) },
      { name: 'shell', kind: 'Pod', cpu: 0.1, on: [`general-${count}`] },
    ],
  });
  world.account.publishTemplateVersion('general');
  world.scale('web', count + 1);
  await world.run(20 * MINUTE_MS);
  return world;
}

describe('a roll', () => {
  it.each(['status', 'plan'])('shows in %s with replacement off, the blocked nodes first', async (command) => {
    const world = await outdated(3);
    const { stdout } = await ebbtideIn(world, [command]);
    expect(stdout).toMatch(
      /Roll +1 of 4 current\n.*\n +general-3 +general +blocked\n +default\/shell\S* NotReplicated/,
    );
    expect(stdout).not.toContain('Nothing to change');
    const { roll } = await jsonIn(world, [command]);
    expect(roll).toMatchObject({ nodes: 4, current: 1, outdated: generalNodes(3).map((node) => ({ node })) });
  });

  it.each(['status', 'plan'])('is cut short in %s, unless all is asked for', async (command) => {
    const world = await outdated(15);
    const rollOf = async (...flags: string[]) =>
      /\nRoll [^]*?(?=\n\n|$)/.exec((await ebbtideIn(world, [command, ...flags])).stdout)![0];
    expect(await rollOf()).toMatch(/general-15 [^]*… and 3 more; --all lists them/);
    expect((await rollOf('--all')).match(/^ {2}general-\d+ /gm)).toHaveLength(15);
  });

  it('shows in the report', async () => {
    const path = join(folder, 'roll.html');
    await ebbtideIn(await outdated(3), ['plan', `--report=${path}`]);
    expect(readFileSync(path, 'utf8')).toMatch(/Roll: 1 of 4 current[^]*?general-3[^]*?blocked[^]*?<b>NotReplicated/);
  });

  it('is one line when every node is current', async () => {
    const { stdout } = await ebbtideIn(await runningWorld({ groups: [{ name: 'g', desiredCapacity: 2 }] }), ['status']);
    expect(stdout).toMatch(/roll +2 of 2 current/);
    expect(stdout).not.toContain('OUTDATED');
  });
});

it('status counts the queue, says what it waits for, and lists only its head', async () => {
  const world = await runningWorld({
    groups: [{ name: 'general', desiredCapacity: 16, maxSize: 30 }],
    workloads: [{ name: 'web', cpu: 3, replicas: 16, on: generalNodes(16) }],
  });
  await ebbtideIn(world, ['drain', ...generalNodes(16)]);
  await world.runUntil(() => world.nodeNames().filter((name) => isTainted(world, name)).length === 2);
  const { stdout } = await ebbtideIn(world, ['status']);
  expect(stdout).toMatch(/drains +14 queued, 2 draining/);
  expect(stdout).toMatch(/(?: draining .*\n){1}(?:.* queued .*\n){12} +… and 2 more/);
  const queued = (await jsonIn(world, ['status'])).drains.filter(({ phase }: any) => phase === 'queued');
  for (const { waitingFor, holds } of queued) expect(waitingFor).toBe(holds[0].message);
  expect(queued).toHaveLength(14);
});

it('status names what holds a repair', async () => {
  const world = await runningWorld({
    groups: [{ name: 'general', desiredCapacity: 3, minSize: 3 }],
    workloads: [{ name: 'db', kind: 'StatefulSet', annotations: { [SAFE_TO_EVICT]: 'false' }, on: ['general-1'] }],
  });
  world.machines.killKubelet(world.machines.instanceNamed('general-1'));
  await world.run(30 * MINUTE_MS);
  expect((await ebbtideIn(world, ['status'])).stdout).toMatch(/Held repairs\n.*\n +general-1 .*db-0.*\n +fix: /);
});
