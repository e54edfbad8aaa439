import { withGroup } from '../../context.js';
import { describeError, hasErrorName } from '../../errors.js';
import type { GroupMemory } from '../../model/memory.js';
import type { ScaleUp } from '../../model/plan.js';
import type { Pod } from '../../model/pod.js';
import { nextBackoff } from '../../planning/state/launches.js';
import { boundsOf } from '../../policy/bounds.js';
import { scaleUpEntry } from '../../reporting/decisions.js';
import { podSubject } from '../../reporting/subjects.js';
import type { Actor } from './actor.js';

function rememberGroup(actor: Actor, name: string, change: (memory: GroupMemory) => Partial<GroupMemory>): void {
  const { groups } = actor.memory;
  const memory = groups[name];
  if (memory) actor.memory = { ...actor.memory, groups: { ...groups, [name]: { ...memory, ...change(memory) } } };
}

function rememberPodScaleUps({ purchases, nowMs }: Actor, group: string, pods: readonly Pod[]): void {
  for (const { uid } of pods) purchases[uid] = { group, atMs: nowMs, futileCounts: purchases[uid]?.futileCounts ?? {} };
}

function recordScaleUp(actor: Actor, planned: ScaleUp, maxSize: number): void {
  const { reporter } = actor.context;
  const { group, from, to } = planned;
  const pods = planned.pods.flatMap((key) => actor.podNamed(key) ?? []);
  const { nowMs } = actor;
  const replaced = planned.reason === 'Replacement' && { replacedAtMs: nowMs };
  rememberGroup(actor, group, () => ({ desiredCapacity: to, scaledUpAtMs: nowMs, ...replaced }));
  rememberPodScaleUps(actor, group, pods);

  reporter.notify(scaleUpEntry(planned));
  const message = `${group} grows from ${from} to ${to} (max: ${maxSize}).`;
  reporter.announce({ type: 'Normal', reason: 'ScaledUpGroup', message });
  for (const pod of pods.filter(({ nodeName }) => nodeName === undefined))
    reporter.announce({ subject: podSubject(pod), type: 'Normal', reason: 'TriggeredScaleUp', message });
}

/** A group that AWS will not let grow is backed off, so that its pods try another. */
function recordRefusal(actor: Actor, group: string, error: unknown): void {
  const { settings, reporter } = actor.context;
  const message = describeError(error);
  reporter.announce({ type: 'Warning', reason: 'FailedToScaleUpGroup', message: `${group}: ${message}` });
  if (!hasErrorName(error, /^(ValidationError|AccessDenied)/)) return;
  const failure = { reason: 'LaunchFailed', message, failedAtMs: actor.nowMs } as const;
  rememberGroup(actor, group, ({ backoff }) => ({ backoff: nextBackoff(backoff, failure, settings, actor.nowMs) }));
}

export async function scaleUp(actor: Actor, planned: ScaleUp): Promise<void> {
  const { context } = actor;
  const outcome = await withGroup(context, planned.group, async (group) => {
    const maxSize = group ? boundsOf(group, context.settings).maxSize : 0;
    if (group?.desiredCapacity !== planned.from || planned.to > maxSize) {
      actor.defer('ScaleUp', planned, 'The group changed after it was read.');
      return;
    }
    try {
      await context.account.setDesiredCapacity(group.name, planned.to);
    } catch (error) {
      recordRefusal(actor, group.name, error);
      throw error;
    }
    recordScaleUp(actor, planned, maxSize);
  });
  if (outcome === 'busy') actor.defer('ScaleUp', planned, 'A drain is changing the group.');
}
