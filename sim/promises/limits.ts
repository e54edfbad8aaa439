import { sumBy } from '../../lambda/model/collections.js';
import type { DeletionRecord } from '../../lambda/model/record.js';
import { MINUTE_MS } from '../../lambda/model/time.js';
import { isCounted } from '../account/state.js';
import type { SimGroup } from '../account/types.js';
import type { Run } from '../runtime/call.js';
import type { WorldView } from '../world-view.js';
import { hasOptedOut, isLaunching, smallestTypeOf } from './new-nodes.js';
import type { Watch } from './watch.js';

const SURELY_SEEN_MS = 2 * MINUTE_MS;

/** The cluster limit that is exceeded once all desired capacity has arrived, plus `extraCount` nodes of `extra`. */
export function passedLimit(
  { account, clock, autoscaler: { settings } }: WorldView,
  extra?: SimGroup,
  extraCount = 1,
): string | undefined {
  const types = account.groups().flatMap((group) => {
    const counted = group.instances.filter(isCounted);
    // Of a group that it does not manage, Ebbtide sees only the nodes.
    if (hasOptedOut(group)) {
      return counted.flatMap(({ launchedAtMs, type }) => (clock.nowMs() - launchedAtMs > SURELY_SEEN_MS ? type : []));
    }
    const unmetUnits = isLaunching(group) ? group.desiredCapacity - sumBy(counted, ({ weight }) => weight) : 0;
    const largestWeight = Math.max(1, ...(group.spec.overrides ?? []).map(({ weight = 1 }) => weight));
    const coming = Math.max(0, Math.ceil(unmetUnits / largestWeight)) + (group === extra ? extraCount : 0);
    return [...counted.map(({ type }) => type), ...Array.from({ length: coming }, () => smallestTypeOf(group))];
  });
  if (settings.maxNodesTotal > 0 && types.length > settings.maxNodesTotal) return 'max-nodes-total';
  return sumBy(types, ({ vcpus }) => vcpus) > settings.coresTotal.max ? 'cores-total' : undefined;
}

function boundsOf({ autoscaler }: WorldView, group: SimGroup): { min: number; max: number } {
  const named = autoscaler.settings.explicitGroups.find(({ name }) => name === group.name);
  return named ?? { min: group.minSize, max: group.maxSize };
}

/** P5: minimums, maximums and cluster limits hold, counting drains under way. */
export function watchLimits({ world, history, report }: Watch): void {
  const { account, gate, records } = world;
  const minimumsAtStart = new WeakMap<Run, ReadonlyMap<string, number>>();
  world.autoscaler.listen({
    started: (run) =>
      minimumsAtStart.set(run, new Map(account.groups().map((group) => [group.name, boundsOf(world, group).min]))),
  });
  const wasResizedDuring = (run: Run, group: string): boolean => history.resizedAt(group) > history.startOf(run);

  account.on('desired-changed', ({ group, from, to, cause }) => {
    const run = gate.current?.run;
    if (run === undefined || cause !== 'set-call' || to < from) return;
    if (to > boundsOf(world, account.group(group)).max)
      report('P5', `${run.id} raised ${group} above its maximum, to ${to}`);
    const limit = account.groups().some(({ name }) => wasResizedDuring(run, name)) ? undefined : passedLimit(world);
    if (limit !== undefined) report('P5', `${run.id} raised ${group} to ${to}, past --${limit}`);
  });

  const departingUnits = ({ instanceId, cause, phase }: DeletionRecord): number => {
    const instance = account.instance(instanceId);
    const isDeparting = cause === 'unneeded' && (phase === 'draining' || phase === 'terminating');
    return instance && isDeparting && isCounted(instance) ? instance.weight : 0;
  };
  records.onChange(({ before, after, call: { run } }) => {
    if (after.cause !== 'unneeded' || before?.removalId === after.removalId || wasResizedDuring(run, after.group))
      return;
    const group = account.group(after.group);
    const minimum = Math.min(boundsOf(world, group).min, minimumsAtStart.get(run)?.get(group.name) ?? 0);
    const departing = sumBy(
      records.open().filter((record) => record.group === group.name),
      departingUnits,
    );
    if (Math.max(0, group.desiredCapacity - departing) >= minimum) return;
    report('P5', `${run.id} started a drain that would take ${group.name} below its minimum of ${minimum}`);
  });
}
