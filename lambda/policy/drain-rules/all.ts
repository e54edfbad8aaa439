import type { Settings } from '../../config/settings.js';
import type { Controller, Pdb } from '../../model/cluster.js';
import { groupBy } from '../../model/collections.js';
import type { Blocker } from '../../model/plan.js';
import { needsEviction, podKey, type Pod } from '../../model/pod.js';
import { matchesSelector, type Labels } from '../../model/selector.js';
import { annotationRule } from './annotation.js';
import { localStorageRule } from './local-storage.js';
import { overlappingPdbsRule, pdbRule } from './pdb.js';
import { controllerRule, notReplicatedRule } from './replication.js';
import { isExpendable, type Rule, type RuleContext } from './rule.js';
import { systemPodRule } from './system-pod.js';
import { unmodelledRule } from './unmodelled.js';

const FOR_EXPENDABLE_PODS: readonly Rule[] = [annotationRule, overlappingPdbsRule, pdbRule];
const FOR_CONSENTING_PODS: readonly Rule[] = [...FOR_EXPENDABLE_PODS, controllerRule, unmodelledRule];
const FOR_OTHER_PODS: readonly Rule[] = [...FOR_CONSENTING_PODS, notReplicatedRule, systemPodRule, localStorageRule];

function rulesFor(pod: Pod, settings: Settings): readonly Rule[] {
  // Such a pod is never evicted, so nothing else about it matters.
  if (pod.safeToEvict === 'on-completion') return [annotationRule];
  if (isExpendable(pod, settings)) return FOR_EXPENDABLE_PODS;
  return pod.safeToEvict === 'true' ? FOR_CONSENTING_PODS : FOR_OTHER_PODS;
}

export function ruleContext(
  pdbs: readonly Pdb[],
  controllers: readonly Controller[] | undefined,
  settings: Settings,
  nowMs: number,
): RuleContext {
  // Replicas share their labels, so each set is matched once.
  const namespaces = new Map(
    [...groupBy(pdbs, ({ namespace }) => namespace)].map(([namespace, all]) => [
      namespace,
      { all, byLabels: new Map<Labels, Pdb[]>() },
    ]),
  );
  const pdbsOf = ({ namespace, labels }: Pod): readonly Pdb[] => {
    const entry = namespaces.get(namespace);
    if (!entry) return [];
    const matching =
      entry.byLabels.get(labels) ?? entry.all.filter(({ selector }) => matchesSelector(selector, labels));
    entry.byLabels.set(labels, matching);
    return matching;
  };
  const byName = groupBy(controllers ?? [], ({ name }) => name);
  const controllerOf: RuleContext['controllerOf'] = (namespace, { kind, name }) =>
    byName.get(name)?.find((each) => each.kind === kind && each.namespace === namespace);
  return { settings, nowMs, pdbsOf, controllerOf: controllers && controllerOf };
}

/** Every reason why any of the pods may not be evicted. */
export function blockersOf(pods: readonly Pod[], context: RuleContext): Blocker[] {
  const blockers: Blocker[] = [];
  for (const pod of pods) {
    if (!needsEviction(pod)) continue;
    for (const rule of rulesFor(pod, context.settings)) {
      const objection = rule(pod, context);
      if (objection) blockers.push({ pod: podKey(pod), ...objection });
    }
  }
  return blockers;
}
