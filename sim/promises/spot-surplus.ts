import { MINUTE_MS } from '../../lambda/model/time.js';
import { isCounted } from '../account/state.js';
import type { SimGroup, SimInstance } from '../account/types.js';
import { isReady, SOFT_TAINT } from '../cluster/facts.js';
import type { WorldView } from '../world-view.js';
import { isReplacementNeeded, workloadOn } from './demand.js';
import { boundsOf } from './group-changes.js';
import type { Watch } from './watch.js';

/** Longer than the delay after a failed drain, and than a removal takes. */
const MARGIN_MS = 10 * MINUTE_MS;

/** Nothing in the settings or the group could keep an empty node. */
function mayShrink(world: WorldView, group: SimGroup): boolean {
  const { scaleDownEnabled, noDisruptionWindows, disruptionBudget, dryRun } = world.autoscaler.settings;
  const isAllowed = scaleDownEnabled && !dryRun && noDisruptionWindows.length === 0 && disruptionBudget?.amount !== 0;
  const isPlain = group.zones.length === 1 && !group.isRolling && group.suspendedProcesses.size === 0;
  return isAllowed && isPlain && group.desiredCapacity > boundsOf(world, group).min;
}

/** Ready, empty, and as it was launched: nobody has marked it to stay. */
function isIdle(world: WorldView, instance: SimInstance): boolean {
  const node = world.machines.nodeOf(instance);
  if (!node || !isCounted(instance) || !instance.isSpot || !isReady(node) || node.spec.unschedulable) return false;
  const isMarked = node.metadata.annotations !== undefined || node.spec.taints?.some(({ key }) => key !== SOFT_TAINT);
  return !isMarked && workloadOn(world, instance).length === 0;
}

/**
 * P4: when AWS ends a spot instance for which Ebbtide has asked for room already, the group launches a second
 * replacement, which must go again. It is judged only after a calm time, long enough for scale-down to remove it.
 */
export function watchSpotSurplus(watch: Watch): void {
  const { world, report } = watch;
  const { account, autoscaler, clock, cluster, gate } = world;
  const answered = new Set<SimInstance>();
  let disturbedAtMs = 0;
  const disturb = (): void => {
    disturbedAtMs = clock.nowMs();
  };
  gate.observe({
    delayed: disturb,
    finished: (_call, { isHeard }) => {
      if (!isHeard || world.reachedCluster !== cluster) disturb();
    },
  });
  cluster.store.pods.onChange(disturb);
  cluster.store.opaque('leases').onChange(disturb);
  world.records.onChange(disturb);
  account.on('desired-changed', ({ group, from, to, cause }) => {
    disturb();
    if (cause !== 'set-call' || to < from) return;
    for (const instance of account.group(group).instances) if (instance.deadlines.has('spot')) answered.add(instance);
  });
  account.on('instance-chosen', (instance, cause) => {
    if (cause !== 'spot-interruption' || !answered.has(instance)) return;
    const group = account.group(instance.group);
    const endedAtMs = clock.nowMs();
    const { scaleDownDelayAfterAddMs, scaleDownUnneededTimeMs, scanIntervalMs } = autoscaler.settings;
    const calmMs = scaleDownDelayAfterAddMs + scaleDownUnneededTimeMs + 2 * scanIntervalMs + MARGIN_MS;
    clock.schedule(2 * calmMs, () => {
      const surplus = group.instances.find((each) => each.launchedAtMs > endedAtMs && isIdle(world, each));
      const wasCalm = clock.nowMs() - disturbedAtMs >= calmMs && world.records.open().length === 0;
      if (!surplus || !wasCalm || !mayShrink(world, group) || isReplacementNeeded(watch, surplus)) return;
      report('P4', `${instance.id} was replaced twice, and ${surplus.id} is left as surplus`);
    });
  });
}
