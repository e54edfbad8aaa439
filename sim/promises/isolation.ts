import { isSwap, isVoluntary } from '../../lambda/model/causes.js';
import { MINUTE_MS } from '../../lambda/model/time.js';
import { isCounted } from '../account/state.js';
import type { SimGroup } from '../account/types.js';
import { isReady } from '../cluster/facts.js';
import type { PodObject } from '../cluster/objects.js';
import type { Call, Run } from '../runtime/call.js';
import type { WorldView } from '../world-view.js';
import { canHost } from './convergence.js';
import { isExpendable } from './covered-evictions.js';
import { dependsOnZone, smallestTypeOf } from './new-nodes.js';
import { isLeaseHeld } from './stand-down.js';
import type { Troubles } from './troubles.js';
import { beforeCall, type Watch } from './watch.js';

/** Far longer than an iteration needs, and than Ebbtide waits for a lease to lapse. */
const STARVING_MS = 10 * MINUTE_MS;
const STARVING_ITERATIONS = 5;

function isAbout({ operation, input }: Call, group: SimGroup): boolean {
  // The embedded groups share one image.
  if (operation === 'DescribeImages') return true;
  const names = [group.name, group.templateId, group.spec.managed?.name, smallestTypeOf(group).name];
  const json = JSON.stringify(input);
  return [...names, ...group.instances.map(({ id }) => id)].some((name) => json.includes(`"${name}"`));
}

/** P15: nothing is taken from a group on the strength of a read that failed, and no node is swapped without priorities. */
export function watchStaleRemovals({ world, history, report }: Watch, troubles: Troubles): void {
  const check = (run: Run, deed: string, groupName: string, needsPriorities: boolean): void => {
    const failed = [...troubles.of(run).failedReads.values()].find((call) =>
      call.service === 'kubernetes' ? needsPriorities : isAbout(call, world.account.group(groupName)),
    );
    if (failed) report('P15', `${run.id} ${deed}, although ${failed.operation} had failed`);
  };
  world.records.onChange(({ before, after: { removalId, instanceId, group, cause, phase }, call }) => {
    const isNew = before?.removalId !== removalId;
    const hasStarted =
      (isNew && phase === 'waiting') || (phase === 'draining' && (isNew || before.phase === 'waiting'));
    const isChosen = (isVoluntary(cause) && cause !== 'adopted') || cause === 'repair' || cause === 'unregistered';
    if (hasStarted && isChosen)
      check(call.run, `began to remove ${instanceId} (${cause})`, group, isSwap(cause) && isNew);
  });
  beforeCall(world, 'SetDesiredCapacity', ({ run, input }) => {
    const { AutoScalingGroupName: group, DesiredCapacity: to } = input as {
      AutoScalingGroupName: string;
      DesiredCapacity: number;
    };
    if (to < world.desired(group) && !history.hasResizeRaced(run, group))
      check(run, `withdrew capacity of ${group}`, group, false);
  });
}

/** No node is on its way or unready, so nothing but a fault explains a pod for which nothing is bought. */
function isAtRest(world: WorldView): boolean {
  const { account, machines, cluster, autoscaler } = world;
  const isWhole = ({ instances, desiredCapacity }: SimGroup): boolean =>
    instances.filter(isCounted).reduce((units, { weight }) => units + weight, 0) >= desiredCapacity &&
    instances.filter(isCounted).every((instance) => machines.nodeOf(instance));
  const mayAct = world.reachedCluster === cluster && !isLeaseHeld(world) && !autoscaler.settings.dryRun;
  return mayAct && account.groups().every(isWhole) && cluster.store.nodes.all().every(isReady);
}

/** P15: while a read fails or an item is damaged, a pod that a group with a Ready node can host gets room. */
export function watchStarvation(watch: Watch, troubles: Troubles): void {
  const { world, report } = watch;
  const { account, autoscaler, clock } = world;
  let starving = new Map<string | undefined, { readonly sinceMs: number; readonly iterations: number }>();
  let backoffEndsAtMs = 0;
  autoscaler.listenToOutput({
    logged({ event }) {
      if (event === 'launch-failed')
        backoffEndsAtMs = clock.nowMs() + autoscaler.settings.maxNodeGroupBackoffDurationMs;
    },
  });
  beforeCall(world, 'SetDesiredCapacity', () => starving.clear());
  const hostOf = (pod: PodObject): SimGroup | undefined =>
    isExpendable(world, pod) || dependsOnZone(pod)
      ? undefined
      : account.groups().find((group) => group.instances.some(isCounted) && canHost(watch, group, pod));

  autoscaler.listen({
    ended(run) {
      const { failedReads, damagedItems, hasOtherFault, hasSeenPause } = troubles.of(run);
      if (hasOtherFault || failedReads.size + damagedItems.size === 0) return;
      const earlier = starving;
      starving = new Map();
      if (hasSeenPause || clock.nowMs() < backoffEndsAtMs || !isAtRest(world)) return;
      for (const pod of world.pendingPods()) {
        const host = hostOf(pod);
        if (!host) continue;
        const { sinceMs = clock.nowMs(), iterations = 0 } = earlier.get(pod.metadata.uid) ?? {};
        if (iterations >= STARVING_ITERATIONS && clock.nowMs() - sinceMs >= STARVING_MS) {
          report(
            'P15',
            `Nothing is bought for ${pod.metadata.name} while a fault lasts, although ${host.name} can host it`,
          );
        } else {
          starving.set(pod.metadata.uid, { sinceMs, iterations: iterations + 1 });
        }
      }
    },
  });
}
