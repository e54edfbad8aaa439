import type { PodScaleUp } from '../../model/memory.js';
import type { Pod } from '../../model/pod.js';
import { availableGroups } from './availability.js';
import { groupEquivalentPods, withGroups } from './pod-groups.js';
import type { Provisioner } from './provisioner.js';
import type { ExistingRoom } from './pending-pods.js';
import { exhaustedGroups, reviewScaleUps } from './futile-scale-ups.js';
import { refused, triggersScaleUp } from './pod-outcomes.js';
import { refusalsOf } from './refusals.js';

/** Buys nodes for the pods that found no room, and gives each its fate. Answers with the purchases to remember. */
export function meetDemand(
  provisioner: Provisioner,
  room: ExistingRoom,
  unschedulable: readonly Pod[],
): Record<string, PodScaleUp> {
  const { state, quotas } = provisioner;
  const purchases = reviewScaleUps(state, new Set(unschedulable));
  if (unschedulable.length === 0) return purchases;

  const exhaustedBy = (pod: Pod): string[] => exhaustedGroups(purchases[pod.uid]);
  const available = availableGroups(state.cluster).filter((group) => !quotas.limitOn(group));
  const podGroups = groupEquivalentPods(state, unschedulable, (pod) => exhaustedBy(pod).join()).map((podGroup) => {
    const exhausted = exhaustedBy(podGroup.sample);
    return withGroups(
      state,
      podGroup,
      available.filter(({ name }) => !exhausted.includes(name)),
    );
  });
  const rest = provisioner.buy(podGroups, (pod, nodeName) => {
    room.notePlacement(pod, nodeName);
  });
  provisioner.trim();

  for (const { group, pods } of provisioner.nodes.values()) {
    const verdict = triggersScaleUp(group.name);
    for (const pod of pods) room.verdicts.set(pod, verdict);
  }
  for (const { sample, pods } of rest) {
    const verdict = refused(refusalsOf(provisioner, sample, exhaustedBy(sample)));
    for (const pod of pods) room.verdicts.set(pod, verdict);
  }
  return purchases;
}
