import type { HookAction } from '../ports/account.js';
import type { Drain } from './drain.js';

function pendingActions({ record }: Drain): HookAction[] {
  const { group, instanceId, hooks = [] } = record;
  return hooks.map(({ name, token }) => ({ group, instanceId, name, token }));
}

export async function heartbeatHooks(drain: Drain): Promise<void> {
  for (const action of pendingActions(drain)) await drain.context.account.heartbeatHook(action);
}

export async function completeHooks(drain: Drain): Promise<void> {
  for (const action of pendingActions(drain)) await drain.context.account.completeHook(action);
}
