import { EventEmitter } from 'node:events';
import { Readable } from 'node:stream';
import { vi } from 'vitest';
import { Deployment } from '../../cli/live/deployment.js';
import { run } from '../../cli/program.js';
import { DAY_MS, MINUTE_MS } from '../../lambda/model/time.js';
import { Store } from '../../lambda/store/store.js';
import { attachedClients } from '../../sim/account/attach.js';
import { CLUSTER_NAME, World, type WorldOptions } from '../../sim/world.js';

export const OPERATOR = 'arn:aws:sts::123456789012:assumed-role/admin/operator';

/** A command may outlast any invocation, so each of its calls is one. They take turns, as they move the one clock. */
function portsOf(world: World) {
  let latest: Promise<unknown> = Promise.resolve();
  const inTurn = (work: () => Promise<unknown>) => (latest = latest.then(work, work));
  const port = (name: 'cluster' | 'account' | 'table'): any =>
    new Proxy(
      {},
      {
        get:
          (_, method) =>
          (...args: unknown[]) =>
            inTurn(() => world.operate((ports) => (ports[name] as any)[method](...args))),
      },
    );
  const clock = {
    nowMs: () => world.clock.nowMs(),
    sleep: (ms: number) => inTurn(() => world.run(ms)) as Promise<void>,
  };
  return { cluster: port('cluster'), account: port('account'), table: port('table'), clock };
}

/** Runs a command line against the simulated world, whose time passes while the command waits. */
export async function ebbtideIn(world: World, args: string[], { interruptAfterMs = Infinity, clientConfig = {} } = {}) {
  const { cluster, account, table, clock } = portsOf(world);
  const connection = {
    clusterName: CLUSTER_NAME,
    clock,
    cluster: () => cluster,
    account: () => account,
    callerArn: async () => OPERATOR,
    clientConfig,
    clients: attachedClients(async (...request) => world.account.call(...request)),
  };
  const find = vi.spyOn(Deployment, 'find').mockImplementation(async (terminal) => {
    const control = await new Store(table, clock, 'test').control.read();
    return new (Deployment as any)(terminal, connection, table, control);
  });
  const printed = { stdout: '', stderr: '' };
  const process = Object.assign(new EventEmitter(), {
    stdin: Readable.from([]),
    stdout: { write: (text: string) => (printed.stdout += text) },
    stderr: { write: (text: string) => (printed.stderr += text) },
    env: { EBBTIDE_CLUSTER_NAME: CLUSTER_NAME },
  });
  if (interruptAfterMs < Infinity) world.clock.schedule(interruptAfterMs, () => process.emit('SIGINT'));
  try {
    const code = await run(args, process);
    if (world.referee.violations.length > 0) throw new Error(world.referee.violations.join('\n'));
    return { code, ...printed };
  } finally {
    find.mockRestore();
  }
}

export async function jsonIn(world: World, args: string[], options?: Parameters<typeof ebbtideIn>[2]) {
  const { code, stdout, stderr } = await ebbtideIn(world, [...args, '--output=json'], options);
  if (stdout === '') throw new Error(`Nothing was printed. ${stderr}`);
  return { ...JSON.parse(stdout), code, stderr };
}

/** Ebbtide removes nothing of its own accord here, and has run its first iterations. */
export async function runningWorld(options: WorldOptions) {
  const world = new World({ ...options, settings: { scaleDownUnneededTimeMs: 30 * DAY_MS, ...options.settings } });
  await world.run(2 * MINUTE_MS);
  return world;
}

/** The nodes `general-1` to `general-COUNT`. */
export function generalNodes(count: number) {
  return Array.from({ length: count }, (_, index) => `general-${index + 1}`);
}
