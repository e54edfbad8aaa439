import { isActive, type Group, type Instance } from '../../model/group.js';
import type { InstanceMemory } from '../../model/memory.js';
import type { PlanInput } from './input.js';

export interface Registration {
  readonly booting: Instance[];
  readonly lost: Instance[];
  /** Instances whose time ran out just now. */
  readonly timedOut: Instance[];
  readonly hasNewInstance: boolean;
  readonly memory: Record<string, InstanceMemory>;
}

export function launchedAtMs(instance: Instance, group: Group, input: PlanInput): number | undefined {
  return (
    input.snapshot.machines[instance.id]?.launchedAtMs ??
    group.activities.find(({ kind, instanceId }) => kind === 'launch' && instanceId === instance.id)?.startedAtMs
  );
}

/** Sorts out the instances that have no Node. */
export function trackRegistration(group: Group, provisionTimeMs: number, input: PlanInput): Registration {
  const { nowMs } = input;
  const instances = group.instances.filter(({ lifecycleState }) => !lifecycleState.startsWith('Warmed'));
  const hasNewInstance = instances.some(({ id }) => !(id in input.memory.instances));
  const result: Registration = { booting: [], lost: [], timedOut: [], hasNewInstance, memory: {} };

  for (const instance of instances) {
    let memory = input.memory.instances[instance.id] ?? { firstSeenAtMs: nowMs };
    if (input.nodeByInstance.has(instance.id)) {
      if (!memory.hadNode) memory = { firstSeenAtMs: memory.firstSeenAtMs, hadNode: true };
    } else if (isActive(instance)) {
      const sinceMs = Math.min(memory.firstSeenAtMs, launchedAtMs(instance, group, input) ?? nowMs);
      const isOverdue = nowMs - sinceMs > provisionTimeMs;
      const record = input.recordByInstance.get(instance.id);
      const isBeingRemoved = record !== undefined && record.cancellation === undefined;
      (memory.hadNode || isOverdue || isBeingRemoved ? result.lost : result.booting).push(instance);
      if (isOverdue && !memory.hadNode && !memory.timedOut) {
        memory = { ...memory, timedOut: true };
        // One that was overdue at first sight says nothing of how the group launches today.
        if (memory.firstSeenAtMs < nowMs) result.timedOut.push(instance);
      }
    }
    result.memory[instance.id] = memory;
  }
  return result;
}
