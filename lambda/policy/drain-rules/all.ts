import type { Settings } from '../../config/settings.js';
import { isInterruption, mustGo } from '../../model/causes.js';
import type { Controller, Pdb } from '../../model/cluster.js';
import { groupBy } from '../../model/collections.js';
import type { Blocker } from '../../model/plan.js';
import { needsEviction, podKey, type Pod } from '../../model/pod.js';
import { matchesSelector, type Labels } from '../../model/selector.js';
import { isSetAside } from '../../model/set-aside.js';
import { annotationRule, onCompletionRule } from './annotation.js';
import { batchRule, isLeftToFinish } from './batch.js';
import { localStorageRule } from './local-storage.js';
import { overlappingPdbsRule, pdbRule } from './pdb.js';
import { barePodRule, minReplicasRule, notReplicatedRule, orphanRule } from './replication.js';
import { isExpendable, type DrainTerms, type Rule, type RuleContext } from './rule.js';
import { setAsideControllerRule, setAsideObjection, setAsidePdbRule } from './set-aside.js';
import { systemPodRule } from './system-pod.js';
import { unmodelledRule } from './unmodelled.js';
import { workloadRule } from './workload.js';

const FOR_EVERY_POD: readonly Rule[] = [annotationRule, overlappingPdbsRule, pdbRule, setAsidePdbRule];
const FOR_CONSENTING_PODS: readonly Rule[] = [
  ...FOR_EVERY_POD,
  workloadRule,
  setAsideControllerRule,
  orphanRule,
  minReplicasRule,
  unmodelledRule,
];
const FOR_OTHER_PODS: readonly Rule[] = [...FOR_CONSENTING_PODS, notReplicatedRule, systemPodRule, localStorageRule];

function usualRulesFor(pod: Pod, settings: Settings, { cause }: DrainTerms): readonly Rule[] {
  if (cause === 'repair' || isExpendable(pod, settings)) return FOR_EVERY_POD;
  const consents = pod.safeToEvict === 'true';
  // What lives only on the node is lost with it, drained or not.
  if (isInterruption(cause))
    return [...FOR_EVERY_POD, workloadRule, setAsideControllerRule, unmodelledRule, ...(consents ? [] : [barePodRule])];
  return consents ? FOR_CONSENTING_PODS : FOR_OTHER_PODS;
}

function isWaived(rule: Rule, { consent = {}, isDead }: DrainTerms): boolean | undefined {
  if (rule === localStorageRule) return consent.deletesLocalData;
  if (rule === notReplicatedRule || rule === barePodRule || rule === orphanRule) return consent.evictsUnreplicated;
  return (rule === workloadRule || rule === setAsideControllerRule) && (isDead === true || consent.disrupts);
}

function rulesFor(pod: Pod, settings: Settings, terms: DrainTerms): readonly Rule[] {
  if (!isLeftToFinish(pod, settings, terms)) return usualRulesFor(pod, settings, terms);
  // Such a pod is never evicted, so nothing else about it keeps a node that has to go.
  if (pod.safeToEvict === 'on-completion') return [onCompletionRule];
  return mustGo(terms.cause) ? [batchRule] : [...usualRulesFor(pod, settings, terms), batchRule];
}

/** Replicas share their labels, so each set is matched once. */
function pdbLookup(pdbs: readonly Pdb[]): RuleContext['pdbsOf'] {
  const namespaces = new Map(
    [...groupBy(pdbs, ({ namespace }) => namespace)].map(([namespace, all]) => [
      namespace,
      { all, byLabels: new Map<Labels, Pdb[]>() },
    ]),
  );
  return ({ namespace, labels }: Pod): readonly Pdb[] => {
    const entry = namespaces.get(namespace);
    if (!entry) return [];
    const matching =
      entry.byLabels.get(labels) ?? entry.all.filter(({ selector }) => matchesSelector(selector, labels));
    entry.byLabels.set(labels, matching);
    return matching;
  };
}

export function ruleContext(
  pdbs: readonly Pdb[],
  controllers: readonly Controller[] | undefined,
  settings: Settings,
  nowMs: number,
): RuleContext {
  const pdbsOf = pdbLookup(pdbs.filter((pdb) => !isSetAside(pdb)));
  const setAsidePdbsOf = pdbLookup(pdbs.filter(isSetAside));
  const setAsidePdbOf: RuleContext['setAsidePdbOf'] = (pod) => setAsidePdbsOf(pod)[0]?.setAside;
  const byName = groupBy(controllers ?? [], ({ name }) => name);
  const controllerOf: RuleContext['controllerOf'] = (namespace, { kind, name }) =>
    byName.get(name)?.find((each) => each.kind === kind && each.namespace === namespace);
  return { settings, nowMs, pdbsOf, setAsidePdbOf, controllerOf: controllers && controllerOf };
}

/** Every reason why any of the pods may not be evicted. */
export function blockersOf(pods: readonly Pod[], context: RuleContext, terms: DrainTerms): Blocker[] {
  const blockers: Blocker[] = [];
  for (const pod of pods) {
    const setAside = setAsideObjection(pod, terms);
    if (setAside) blockers.push({ pod: podKey(pod), ...setAside });
    if (setAside || !needsEviction(pod)) continue;
    for (const rule of rulesFor(pod, context.settings, terms)) {
      const objection = rule(pod, context);
      if (objection && !isWaived(rule, terms)) blockers.push({ pod: podKey(pod), ...objection });
    }
  }
  return blockers;
}
