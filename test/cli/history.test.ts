import { describe, expect, it, onTestFinished, vi } from 'vitest';
import { HOUR_MS, isoTime, MINUTE_MS } from '../../lambda/model/time.js';
import { serveAws } from '../../sim/lab/aws/endpoint.js';
import { Logs } from '../../sim/lab/aws/logs.js';
import { World, type WorldOptions } from '../../sim/world.js';
import { SAFE_TO_EVICT, TERMINATE } from '../scenarios/support.js';
import { ebbtideIn, generalNodes, jsonIn, OPERATOR, runningWorld } from './world.js';

/** Serves what the world logs as CloudWatch Logs does, to the real SDK. */
async function historyOf(world: World) {
  const groupName = '/ebbtide/demo/0a1b';
  const logs = new Logs(() => world.clock.nowMs());
  let servedCount = 0;
  const onRead = vi.fn();
  const server = await serveAws((call) => {
    for (const { atMs, ...line } of world.log.slice(servedCount)) logs.append(groupName, JSON.stringify(line), atMs);
    servedCount = world.log.length;
    onRead();
    return logs.answer(call);
  });
  onTestFinished(() => server.stop());
  const credentials = { accessKeyId: 'operator', secretAccessKey: 'test' };
  const options = { clientConfig: { endpoint: server.url, region: 'us-east-1', credentials, maxAttempts: 1 } };
  return {
    logs,
    onRead,
    text: (...args: string[]) => ebbtideIn(world, ['history', ...args], options),
    json: (...args: string[]) => jsonIn(world, ['history', ...args], options),
  };
}

const events = ({ lines }: any) => lines.map(({ event }: any) => event);

function twoNodes() {
  return runningWorld({
    groups: [{ name: 'general', desiredCapacity: 2 }],
    workloads: [{ name: 'web', replicas: 2, cpu: 0.5, shutdownSeconds: 600, graceSeconds: 900, on: generalNodes(2) }],
  });
}

describe('history', () => {
  it("has operators' commands, with who ran them and what they did", async () => {
    const world = await twoNodes();
    const history = await historyOf(world);
    await ebbtideIn(world, ['drain', 'general-2', '--dry-run']);
    await ebbtideIn(world, ['drain', 'general-2']);
    await world.runUntil(() => world.lines('pod-evicted').length > 0);
    await ebbtideIn(world, ['cancel', 'general-2']);
    // Both fall between two iterations.
    await ebbtideIn(world, ['pause', '--reason', "it's late\u001b[2J"]);
    await ebbtideIn(world, ['resume']);
    await world.run(3 * MINUTE_MS);

    const { lines } = await history.json();
    const commands = lines.filter(({ event }: any) => event === 'operator-command');
    expect(commands.map(({ reason, details }: any) => [reason, details.by])).toEqual(
      ['drain', 'cancel', 'pause', 'resume'].map((command) => [command, OPERATOR]),
    );
    expect(events({ lines })).not.toContain('node-verdict');
    const { stdout } = await history.text();
    expect(stdout).toContain(`${OPERATOR} ran: ebbtide pause --reason 'it'\\''s late\\u001b[2J'`);

    const onNode = await history.json('node/general-2');
    expect(events(onNode).filter((event: string) => /command|cancelled|restored|started/.test(event))).toEqual([
      'operator-command',
      'drain-started',
      'operator-command',
      'drain-cancelled',
      'node-restored',
    ]);
    expect(events(onNode)).toContain('node-verdict');
    expect(events(await history.json('node/general-1'))).not.toContain('operator-command');
    expect((await world.table.query('control')).map(({ sk }) => sk).join()).not.toContain('outbox');
  });

  it('lets a command go on that cannot be put on record, and says so', async () => {
    const world = await twoNodes();
    world.faults.repeat(({ subject }) => subject.startsWith('control/outbox'), 'server-error');
    const { code, stderr } = await ebbtideIn(world, ['pause']);
    expect([code, stderr]).toEqual([0, expect.stringContaining('The audit log will lack a line')]);
    expect((await jsonIn(world, ['status'])).pause).toMatchObject({ scope: 'all' });
  });

  it('finds a pod in the scale-up that it caused, a group, and only what is recent enough', async () => {
    const world = await twoNodes();
    const history = await historyOf(world);
    world.apply({ name: 'large', cpu: 3.5 });
    await world.run(10 * MINUTE_MS);
    const pod = world.pods('large')[0]!.metadata.name;
    expect(events(await history.json(`pod/default/${pod}`))).toEqual(
      expect.arrayContaining(['scale-up', 'pod-verdict']),
    );
    expect(events(await history.json(`pod/${pod}`))).toContain('scale-up');
    expect(events(await history.json('pod/other/' + pod))).toEqual([]);
    expect(events(await history.json('group/general'))).toContain('scale-up');
    expect(await history.text('--since=1m')).toMatchObject({
      code: 0,
      stdout: '',
      stderr: expect.stringContaining('has nothing'),
    });
    expect(events(await history.json(`--since=${isoTime(world.clock.nowMs() - HOUR_MS)}`))).toEqual(['scale-up']);
  });

  it("reads the groups of the cluster's earlier stacks through every page, and no other cluster's", async () => {
    const world = await twoNodes();
    const history = await historyOf(world);
    const atMs = world.clock.nowMs() - HOUR_MS;
    const line = (cluster: string, message: string) =>
      JSON.stringify({ auditVersion: 1, event: 'notice', cluster, message });
    for (let count = 0; count < 500; count++) history.logs.append('/ebbtide/demo', '{"_aws":{}}', atMs);
    history.logs.append('/ebbtide/demo', line('demo', 'earlier'), atMs);
    history.logs.append('/ebbtide/demo', line('other', 'shared'), atMs);
    history.logs.append('/ebbtide/demo-2', line('demo', 'alike'), atMs);
    const messages = async (...args: string[]) =>
      (await history.json(...args)).lines.map(({ message }: any) => message);
    expect(await messages()).toEqual(['earlier']);
    expect(await messages('--log-group=/ebbtide/demo-2')).toEqual(['alike']);
    expect(await history.text('--log-group=none')).toMatchObject({
      code: 1,
      stderr: expect.stringContaining('log group none'),
    });
  });

  it('follows, and prints each line once although lines become readable out of order', async () => {
    const world = await twoNodes();
    const history = await historyOf(world);
    world.apply({ name: 'large', cpu: 3.5, replicas: 3 });
    const endsAtMs = world.clock.nowMs() + 5 * MINUTE_MS;
    history.onRead.mockImplementation(() => {
      if (world.clock.nowMs() > endsAtMs) throw new Error('The test is over');
    });
    const { stdout } = await history.text('--follow', '--all', '-ojson');
    const printed = stdout
      .trim()
      .split('\n')
      .map((text) => JSON.parse(text));
    expect(printed.map(({ message }) => message).sort()).toEqual(world.log.map(({ message }) => message).sort());
    expect(events({ lines: printed })).toContain('scale-up');
  });

  it.each([
    [['--since=yesterday'], 'as in 90m'],
    [['--since=2026-13-01T00:00:00Z'], 'a date, a time and a zone'],
    [['--since=2999-01-01T00:00:00Z'], 'in the future'],
    [['general-1'], 'node/NAME'],
    [['node/a', '--compare'], 'no subject'],
    [['--compare', '--follow'], 'cannot be used with'],
  ])('refuses %j', async (args, cause) => {
    const history = await historyOf(await twoNodes());
    expect(await history.text(...args)).toMatchObject({ code: 2, stderr: expect.stringContaining(cause) });
  });
});

describe('history --compare', () => {
  const LARGE = { name: 'large', instanceType: 'm5.4xlarge', desiredCapacity: 0 };

  async function dryRun(options: Partial<WorldOptions> = {}) {
    const world = new World({
      groups: [{ name: 'general', desiredCapacity: 1 }, LARGE],
      workloads: [{ name: 'web', cpu: 3, on: ['general-1'] }],
      ...options,
      settings: { dryRun: true, ...options.settings },
    });
    world.people.holdLeaderLease(3 * HOUR_MS);
    await world.run(2 * MINUTE_MS);
    const history = await historyOf(world);
    const raise = (group: string, desiredCapacity: number) => world.account.updateGroup(group, { desiredCapacity });
    const remove = async (node: string, ShouldDecrementDesiredCapacity = true) => {
      world.people.abandonDrain(node);
      await world.run(MINUTE_MS);
      world.account.call('autoscaling', TERMINATE, {
        InstanceId: world.instanceId(node),
        ShouldDecrementDesiredCapacity,
      });
      await world.run(3 * MINUTE_MS);
    };
    return { world, history, raise, remove };
  }

  it.each([
    ['first', 0, {}],
    ['first, and its nodes joined unseen', 0, { launchDelayMs: 100, bootDelayMs: 100 }],
    ['minutes later', 3 * MINUTE_MS, {}],
  ])('agrees on a scale-up where the other acted %s', async (_, delayMs, timings) => {
    const { world, history, raise } = await dryRun({ timings });
    await world.run(5000);
    world.scale('web', 3);
    await world.run(delayMs + 2000);
    raise('general', 3);
    await world.run(5 * MINUTE_MS);
    const side = { nodesByGroup: { general: 2 }, dollarsPerHour: 0.384 };
    expect((await history.json('--compare')).scaleUps).toMatchObject([
      { agreement: 'agreed', other: side, ebbtide: side },
    ]);
  });

  it('takes a demand that the other meets in steps as one', async () => {
    const { world, history, raise } = await dryRun();
    world.scale('web', 4);
    for (const size of [2, 4]) {
      await world.run(2 * MINUTE_MS);
      raise('general', size);
    }
    await world.run(5 * MINUTE_MS);
    expect((await history.json('--compare')).scaleUps).toMatchObject([
      { agreement: 'agreed', other: { nodesByGroup: { general: 3 } } },
    ]);
  });

  it.each([
    ['with one more pod between the steps', { cpu: 3 }, [4, 2], [5, 5], 4],
    ['of more pods than a line lists', { cpu: 0.3 }, [125, 5], [125, 10], 9],
  ])('counts no demand twice that is met in steps, %s', async (_, workload, first, second, nodes) => {
    const groups = [{ name: 'general', desiredCapacity: 1, maxSize: 20 }];
    const { world, history, raise } = await dryRun({ groups, workloads: [{ name: 'web', ...workload }] });
    for (const [replicas, size] of [first, second]) {
      world.scale('web', replicas!);
      await world.run(2 * MINUTE_MS);
      raise('general', size!);
    }
    await world.run(5 * MINUTE_MS);
    const side = { nodesByGroup: { general: nodes } };
    expect((await history.json('--compare')).scaleUps).toMatchObject([{ other: side, ebbtide: side }]);
  });

  it('does not charge the other for a raise that it took back', async () => {
    const { world, history, raise } = await dryRun({
      groups: [{ name: 'general', desiredCapacity: 1 }, { name: 'spare' }],
    });
    world.account.failLaunches('general', 'You have requested more vCPU capacity than your current vCPU limit allows.');
    world.scale('web', 3);
    for (const [group, size] of [
      ['general', 3],
      ['general', 1],
      ['spare', 2],
    ] as const) {
      await world.run(2 * MINUTE_MS);
      raise(group, size);
    }
    await world.run(5 * MINUTE_MS);
    const { totals } = await history.json('--compare');
    expect(totals).toMatchObject({ differed: 0, otherBoughtDollarsPerHour: 0.384, ebbtideBoughtDollarsPerHour: 0.384 });
  });

  it('agrees when the other removes the twin of the node that Ebbtide chose', async () => {
    const { world, history, remove } = await dryRun({
      groups: [{ name: 'general', desiredCapacity: 2 }],
      workloads: [{ name: 'web', replicas: 2, cpu: 1.5, on: generalNodes(2) }],
    });
    await world.run(15 * MINUTE_MS);
    const [{ node: chosen } = {}] = world.lines('action-planned');
    await remove(generalNodes(2).find((name) => name !== chosen)!);
    expect((await history.json('--compare')).removals).toMatchObject([
      { agreement: 'agreed', message: expect.stringContaining(chosen!) },
    ]);
  });

  it('counts no saving for the nodes of a group that is no longer managed', async () => {
    const { world, history } = await dryRun({
      groups: [
        { name: 'general', desiredCapacity: 1 },
        { name: 'old', desiredCapacity: 1 },
      ],
    });
    await world.run(20 * MINUTE_MS);
    world.account.updateGroup('old', { tags: {} });
    await world.run(HOUR_MS);
    expect((await history.json('--compare')).totals.savedDollars).toBeCloseTo((0.192 * 11) / 60, 2);
  });

  it('prices another choice, a raise for nothing, and demand that the other left', async () => {
    const { world, history, raise } = await dryRun();
    world.scale('web', 2);
    await world.run(MINUTE_MS);
    raise('large', 1);
    await world.run(4 * MINUTE_MS);
    raise('general', 2);
    await world.run(2 * MINUTE_MS);
    world.apply({ name: 'wide', cpu: 15 });
    await world.run(2 * MINUTE_MS);
    expect(await history.json('--compare')).toMatchObject({
      scaleUps: [
        { agreement: 'differed', other: { dollarsPerHour: 0.768 }, ebbtide: { dollarsPerHour: 0.192 } },
        { agreement: 'other-only', message: 'No pod was pending.' },
        { agreement: 'ebbtide-only', ebbtide: { nodesByGroup: { large: 1 } } },
      ],
      totals: { agreed: 0, differed: 3, otherBoughtDollarsPerHour: 0.96, ebbtideBoughtDollarsPerHour: 0.96 },
    });
  });

  it('tells of each removal who wanted it and why not, and never says that a node is being removed', async () => {
    const { world, history, remove } = await dryRun({
      groups: [{ name: 'general', desiredCapacity: 6 }],
      workloads: [
        { name: 'web', cpu: 3, on: ['general-1'] },
        { name: 'pinned', kind: 'Pod', cpu: 0.1, annotations: { [SAFE_TO_EVICT]: 'false' }, on: ['general-2'] },
      ],
    });
    await remove('general-3');
    await world.run(20 * MINUTE_MS);
    await remove('general-4');
    await remove('general-2');
    // AWS takes this one, and the group keeps its size.
    await remove('general-5', false);

    const { removals, totals } = await history.json('--compare');
    const of = (name: string) => removals.filter(({ node }: any) => node === name);
    expect(of('general-1')).toEqual([]);
    expect(of('general-2')).toMatchObject([
      { agreement: 'other-only', message: expect.stringContaining('safe-to-evict') },
    ]);
    expect(of('general-3')).toMatchObject([{ agreement: 'agreed', message: expect.stringContaining('later') }]);
    expect(of('general-4')).toMatchObject([{ agreement: 'agreed' }]);
    expect(of('general-5')).toMatchObject([{ agreement: 'ebbtide-only' }]);
    const [kept] = of('general-6');
    expect(kept.agreement).toBe('ebbtide-only');
    expect(kept.savedDollars).toBeCloseTo((0.192 * (world.clock.nowMs() - Date.parse(kept.at))) / HOUR_MS, 2);
    expect(totals.keptDollarsPerHour).toBe(0.192);

    const { stdout } = await history.text('--compare');
    expect(stdout).toMatch(/other-only +general-2 +\$0\.192\/h/);
    expect(world.log.map(({ message }) => message).join('\n')).not.toMatch(/being (removed|replaced|drained)/);
    expect((await ebbtideIn(world, ['why', 'node/general-6'])).stdout).toContain('would be removed');
  });

  it('counts a removal that stood from before --since, but only the time since', async () => {
    const { world, history } = await dryRun({ groups: [{ name: 'general', desiredCapacity: 2 }] });
    await world.run(2 * HOUR_MS);
    const { removals } = await history.json('--compare', '--since=1h');
    expect(removals).toMatchObject([{ node: 'general-2', savedDollars: expect.closeTo(0.192, 2) }]);
  });

  it('says so when there was no dry run', async () => {
    const history = await historyOf(await twoNodes());
    expect(await history.text('--compare')).toMatchObject({ code: 1, stderr: expect.stringContaining('No dry run') });
  });
});

describe('pause --for', () => {
  it('holds until its time, and then ends with no command', async () => {
    const world = await twoNodes();
    const { stdout } = await ebbtideIn(world, ['pause', '--for=10m']);
    expect(stdout).toMatch(/until 2026-06-01T12:12/);
    world.apply({ name: 'large', cpu: 3.5 });
    await world.run(9 * MINUTE_MS);
    expect(world.desired('general')).toBe(2);
    await world.runUntil(() => world.desired('general') === 3, 3 * MINUTE_MS);
    expect((await jsonIn(world, ['status'])).pause).toBeUndefined();
    await world.run(3 * MINUTE_MS);
    expect(world.lines('notice').filter(({ reason }) => reason === 'PauseEnded')).toHaveLength(1);
  });

  it.each([[[]], [['--for=1h']]])("ends someone's pause %j sooner only with --force", async (earlier) => {
    const world = await twoNodes();
    await ebbtideIn(world, ['pause', '--scale-down', '--reason=migration', ...earlier]);
    expect(await ebbtideIn(world, ['pause', '--for=10m'])).toMatchObject({
      code: 1,
      stderr: expect.stringContaining('migration'),
    });
    expect((await jsonIn(world, ['status'])).pause).toMatchObject({ scope: 'scale-down' });
    expect(await ebbtideIn(world, ['pause', '--for=10m', '--force'])).toMatchObject({ code: 0 });
  });

  it('loses its end to a later pause that has none', async () => {
    const world = await twoNodes();
    await ebbtideIn(world, ['pause', '--for=10m']);
    await ebbtideIn(world, ['pause']);
    await world.run(15 * MINUTE_MS);
    expect((await jsonIn(world, ['status'])).pause).toMatchObject({ scope: 'all' });
  });

  it.each(['0', '-1h', 'soon', '10'])('refuses %s', async (span) => {
    expect(await ebbtideIn(await twoNodes(), ['pause', `--for=${span}`])).toMatchObject({ code: 2 });
  });
});
