import { sumBy } from '../../lambda/model/collections.js';
import type { DeploymentObject, IntOrPercent } from './objects.js';

/** One ReplicaSet of a Deployment, in numbers. */
export interface Revision {
  /** Its `spec.replicas`, which the functions here change. */
  size: number;
  readonly readyPods: number;
  /** Terminating ones included. */
  readonly pods: number;
}

type Spec = DeploymentObject['spec'];

function resolve(amount: IntOrPercent, replicas: number, round: (fraction: number) => number): number {
  return typeof amount === 'number' ? amount : round((parseInt(amount) * replicas) / 100);
}

/** If both come to zero, one pod may be unavailable, or the rollout could never start. */
export function rollingLimits({ replicas, strategy }: Spec): { maxSurge: number; maxUnavailable: number } {
  if (strategy.type === 'Recreate') return { maxSurge: 0, maxUnavailable: replicas };
  const maxSurge = resolve(strategy.rollingUpdate.maxSurge, replicas, Math.ceil);
  const maxUnavailable = resolve(strategy.rollingUpdate.maxUnavailable, replicas, Math.floor);
  return {
    maxSurge,
    maxUnavailable: Math.min(replicas, maxSurge === 0 ? Math.max(1, maxUnavailable) : maxUnavailable),
  };
}

const sizeOf = ({ size }: Revision): number => size;
const availableOf = ({ size, readyPods }: Revision): number => Math.min(size, readyPods);

/** Takes up to `count` pods from the revisions in turn, and from each no more than it can spare. */
function shrink(revisions: readonly Revision[], count: number, spareOf: (revision: Revision) => number): void {
  let left = Math.max(0, count);
  for (const revision of revisions) {
    const taken = Math.min(left, spareOf(revision));
    revision.size -= taken;
    left -= taken;
  }
}

/** One step towards the current template. `old` is oldest first. */
export function roll(spec: Spec, current: Revision, old: readonly Revision[]): void {
  if (spec.strategy.type === 'Recreate') {
    for (const revision of old) revision.size = 0;
    if (old.every(({ pods }) => pods === 0)) current.size = spec.replicas;
    return;
  }
  const { maxSurge, maxUnavailable } = rollingLimits(spec);
  const room = spec.replicas + maxSurge - current.size - sumBy(old, sizeOf);
  current.size = Math.min(spec.replicas, current.size + Math.max(0, room));

  const minAvailable = spec.replicas - maxUnavailable;
  const removable = sumBy(old, sizeOf) + availableOf(current) - minAvailable;
  shrink(old, removable, (revision) => revision.size - availableOf(revision));
  shrink(old, sumBy([current, ...old], availableOf) - minAvailable, sizeOf);
}

/** A change of `replicas` is shared among the revisions that have pods, and moves no rollout on. `all` is oldest first. */
export function rescale(spec: Spec, all: readonly Revision[]): void {
  const active = all.filter(({ size }) => size > 0).sort((a, b) => b.size - a.size);
  const largest = active[0] ?? all.at(-1);
  if (largest === undefined) return;
  const total = spec.replicas + (active.length > 1 && spec.replicas > 0 ? rollingLimits(spec).maxSurge : 0);
  const before = sumBy(active, sizeOf);
  for (const revision of active) revision.size = Math.floor((revision.size * total) / before);
  largest.size += total - sumBy(active, sizeOf);
}
