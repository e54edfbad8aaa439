import type { AffinityTerm, SpreadConstraint } from '../../model/pod.js';
import { labelOf, type Labels, type Requirement, type Selector } from '../../model/selector.js';
import type { ApiAffinityTerm, ApiSpreadConstraint } from './api-objects.js';
import { integerOf, listOf, mapList, NONE, optionalOneOf, textOf } from './fields.js';
import { convertSelector } from './selectors.js';

const SPREAD_ACTIONS = ['DoNotSchedule', 'ScheduleAnyway'] as const;
const INCLUSION_POLICIES = ['Honor', 'Ignore'] as const;

/** The API server merges label keys when it creates a pod, so this adds only what the selector lacks. */
function withLabelKeys(
  selector: Selector | undefined,
  keys: readonly string[] | undefined,
  operator: 'In' | 'NotIn',
  labels: Labels,
): Selector | undefined {
  if (selector === undefined || keys === undefined) return selector;
  const merged: Requirement[] = [...selector];
  for (const key of mapList(keys, 'label keys', (each) => textOf(each, 'a label key'))) {
    const value = labelOf(labels, key);
    const isMerged = selector.some(
      (other) => other.key === key && other.operator === operator && other.values.join() === value,
    );
    if (value !== undefined && !isMerged) merged.push({ key, operator, values: [value] });
  }
  return merged;
}

export function convertAffinityTerms(
  terms: readonly ApiAffinityTerm[] | undefined,
  labels: Labels,
): readonly AffinityTerm[] {
  return mapList(terms, 'pod affinity terms', (term) => {
    const matching = withLabelKeys(convertSelector(term.labelSelector), term.matchLabelKeys, 'In', labels);
    return {
      topologyKey: textOf(term.topologyKey, "a pod affinity's topologyKey"),
      selector: withLabelKeys(matching, term.mismatchLabelKeys, 'NotIn', labels),
      namespaces: mapList(term.namespaces, "a pod affinity's namespaces", (each) => textOf(each, 'a namespace')),
      namespaceSelector: convertSelector(term.namespaceSelector),
    };
  });
}

export function convertSpread(
  constraints: readonly ApiSpreadConstraint[] | undefined,
  labels: Labels,
): readonly SpreadConstraint[] {
  if (constraints === undefined) return NONE;
  return listOf(constraints, 'spec.topologySpreadConstraints')
    .filter(
      (constraint) =>
        optionalOneOf(constraint.whenUnsatisfiable, 'whenUnsatisfiable', SPREAD_ACTIONS) !== 'ScheduleAnyway',
    )
    .map((constraint) => ({
      topologyKey: textOf(constraint.topologyKey, "a spread constraint's topologyKey"),
      selector: withLabelKeys(convertSelector(constraint.labelSelector), constraint.matchLabelKeys, 'In', labels),
      maxSkew: integerOf(constraint.maxSkew, 'maxSkew') ?? 1,
      minDomains: integerOf(constraint.minDomains, 'minDomains') ?? 1,
      honorsNodeAffinity:
        optionalOneOf(constraint.nodeAffinityPolicy, 'nodeAffinityPolicy', INCLUSION_POLICIES) !== 'Ignore',
      honorsNodeTaints: optionalOneOf(constraint.nodeTaintsPolicy, 'nodeTaintsPolicy', INCLUSION_POLICIES) === 'Honor',
    }));
}
