import type { Settings } from './config/settings.js';
import type { GroupState } from './model/group.js';
import { SECOND_MS } from './model/time.js';
import type { DrainPorts, Invocation, IterationPorts } from './ports/ports.js';
import { Reporter } from './reporting/reporter.js';
import { Store } from './store/store.js';

const GROUP_LEASE_WAIT_MS = 3 * SECOND_MS;

/** What one invocation, or one command, works with. */
export interface Context extends DrainPorts {
  readonly invocationId: string;
  readonly settings: Settings;
  readonly store: Store;
  readonly reporter: Reporter;
  readonly timeLeftMs: () => number;
}

export type IterationContext = Context & IterationPorts;

export function openContext<Ports extends DrainPorts>(
  ports: Ports,
  settings: Settings,
  invocation: Invocation,
): Context & Ports {
  return {
    ...ports,
    invocationId: invocation.awsRequestId,
    settings,
    store: new Store(ports.table, ports.clock, invocation.awsRequestId),
    reporter: new Reporter(ports, settings, invocation),
    timeLeftMs: () => invocation.getRemainingTimeInMillis(),
  };
}

/** Every write to a group goes through here: it holds the group's lease, and starts from a fresh read. */
export async function withGroup<Result>(
  { store, account, timeLeftMs }: Context,
  name: string,
  work: (group: GroupState | undefined) => Promise<Result>,
): Promise<Result | 'busy'> {
  const lease = await store.leases.lockGroup(name, { timeLeftMs: timeLeftMs(), maxWaitMs: GROUP_LEASE_WAIT_MS });
  if (!lease) return 'busy';
  try {
    return await work(await account.readGroup(name));
  } finally {
    await lease.release();
  }
}
