import type { AffinityTerm, SpreadConstraint } from '../../model/pod.js';
import { labelOf, type Labels, type Requirement, type Selector } from '../../model/selector.js';
import type { ApiAffinityTerm, ApiSpreadConstraint } from './api-objects.js';
import { integerOf, listOf, mapList, NONE, textOf } from './fields.js';
import { convertSelector } from './selectors.js';

/** The API server merges label keys when it creates a pod, so this adds only what the selector lacks. */
function withLabelKeys(
  selector: Selector | undefined,
  keys: readonly string[] | undefined,
  operator: 'In' | 'NotIn',
  labels: Labels,
): Selector | undefined {
  if (selector === undefined || keys === undefined) return selector;
  const merged: Requirement[] = [...selector];
  for (const key of listOf(keys, 'label keys')) {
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
      namespaces: listOf(term.namespaces, "a pod affinity's namespaces"),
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
    .filter((constraint) => constraint.whenUnsatisfiable !== 'ScheduleAnyway')
    .map((constraint) => ({
      topologyKey: textOf(constraint.topologyKey, "a spread constraint's topologyKey"),
      selector: withLabelKeys(convertSelector(constraint.labelSelector), constraint.matchLabelKeys, 'In', labels),
      maxSkew: integerOf(constraint.maxSkew, 'maxSkew') ?? 1,
      minDomains: integerOf(constraint.minDomains, 'minDomains') ?? 1,
      honorsNodeAffinity: constraint.nodeAffinityPolicy !== 'Ignore',
      honorsNodeTaints: constraint.nodeTaintsPolicy === 'Honor',
    }));
}
