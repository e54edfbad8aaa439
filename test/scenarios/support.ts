import { openContext, type Context } from '../../lambda/context.js';
import { MINUTE_MS } from '../../lambda/model/time.js';
import { EXCLUSION_LABEL, HARD_TAINT, hasTaint } from '../../sim/cluster/facts.js';
import type { Workload } from '../../sim/cluster/workload.js';
import { World, type WorldOptions } from '../../sim/world.js';

export const TERMINATE = 'TerminateInstanceInAutoScalingGroup';
export const QUICK = { scaleDownUnneededTimeMs: MINUTE_MS };
export const SAFE_TO_EVICT = 'cluster-autoscaler.kubernetes.io/safe-to-evict';

/** A single replica that no restart can move, so that it is evicted. */
export const EVICTED = { deployment: { isRecreate: true } };

export function labelled(key: string, value: string) {
  return { [`k8s.io/cluster-autoscaler/node-template/label/${key}`]: value };
}

/** general-1 is busy and has room for one more core. general-2 holds only these workloads, and is about to be drained. */
export function drainWorld(onVictim: readonly Workload[], options: Partial<WorldOptions> = {}): World {
  return new World({
    groups: [{ name: 'general', desiredCapacity: 2 }],
    ...options,
    settings: { ...QUICK, ...options.settings },
    workloads: [
      { name: 'anchor', cpu: 2.5, on: ['general-1'] },
      ...onVictim.map((workload) => ({ on: ['general-2'], ...EVICTED, ...workload })),
      ...(options.workloads ?? []),
    ],
  });
}

export function isTainted(world: World, name: string): boolean {
  return hasTaint(world.node(name), HARD_TAINT);
}

/** It exists, and bears nothing of a drain. */
export function isOpen(world: World, name: string): boolean {
  const node = world.node(name);
  if (!node || isTainted(world, name) || node.spec.unschedulable) return false;
  return !(EXCLUSION_LABEL in (node.metadata.labels ?? {})) && !('ebbtide/drain' in (node.metadata.annotations ?? {}));
}

export function nodesOf(world: World, workload: string) {
  return world.pods(workload).map(({ spec }) => spec.nodeName);
}

export function lastVerdict(world: World, node: string) {
  return world.lines('node-verdict').findLast((line) => line.node === node);
}

export function timeOf(world: World, event: Parameters<World['lines']>[0]): number {
  const [line] = world.lines(event);
  if (!line) throw new Error(`Nothing was logged as ${event}`);
  return line.atMs;
}

export function operate<T>(world: World, command: (context: Context) => Promise<T>): Promise<T> {
  return world.operate((ports, settings, invocation) => command(openContext(ports, settings, invocation)));
}

export function changesIn(calls: ReturnType<World['watchCalls']>): string[] {
  const changes = calls.filter(({ isWrite, service }) => isWrite && ['kubernetes', 'autoscaling'].includes(service));
  return changes.map(({ operation }) => operation);
}
