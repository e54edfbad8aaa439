import { createAccountPort } from '../../lambda/aws/account-adapter.js';
import type { DiscoverySettings } from '../../lambda/aws/convert/discovery.js';
import { EmbeddedAccount } from '../../sim/account/account.js';
import { attachedClients } from '../../sim/account/attach.js';
import type { GroupSpec } from '../../sim/account/types.js';
import { manualClock } from '../kubernetes/support.js';
import { EVERY_GROUP } from './documents.js';

export interface Call {
  service: string;
  operation: string;
  input: any;
}

/** The account port on an embedded account that does nothing by itself. `intercept` may answer or throw instead. */
export function accountWith(groups: readonly GroupSpec[], settings: DiscoverySettings = EVERY_GROUP) {
  const clock = manualClock();
  const account = new EmbeddedAccount({ nowMs: clock.nowMs, schedule: () => undefined });
  for (const group of groups) account.addGroup(group);
  const calls: Call[] = [];
  const hooks: { intercept?: (call: Call) => object | undefined } = {};
  const clients = attachedClients(async (service, operation, input) => {
    calls.push({ service, operation, input });
    return hooks.intercept?.({ service, operation, input }) ?? account.call(service, operation, input);
  });
  const port = createAccountPort(clients, settings, clock);
  const read = (...shrinking: string[]) => port.readGroups(new Set(shrinking));

  /** How often each operation was called since the last time that this was asked. */
  function takeCounts() {
    const counts: Record<string, number> = {};
    for (const { operation } of calls.splice(0)) counts[operation] = (counts[operation] ?? 0) + 1;
    return counts;
  }
  return { account, clock, calls, hooks, clients, port, read, takeCounts };
}
