import type { NodeSelectorTerm, Requirement, Selector } from '../../model/selector.js';
import type { ApiLabelSelector, ApiNodeSelector, ApiRequirement } from './api-objects.js';
import { labelsOf, mapList, mappingOf, oneOf, stringOf, textOf } from './fields.js';

const OPERATORS = ['In', 'NotIn', 'Exists', 'DoesNotExist', 'Gt', 'Lt'] as const;

export function convertRequirement(raw: ApiRequirement): Requirement {
  return {
    key: textOf(raw.key, "a selector's key"),
    operator: oneOf(raw.operator, "a selector's operator", OPERATORS),
    values: mapList(raw.values, "a selector's values", (value) => stringOf(value, "a selector's value")),
  };
}

export function convertSelector(value: ApiLabelSelector | undefined): Selector | undefined {
  const raw = mappingOf(value, 'a label selector');
  if (raw === undefined) return undefined;
  const equalities = Object.entries(labelsOf(raw.matchLabels, 'matchLabels')).map(([key, label]): Requirement => ({
    key,
    operator: 'In',
    values: [label],
  }));
  return equalities.concat(mapList(raw.matchExpressions, 'matchExpressions', convertRequirement));
}

export function convertNodeSelector(value: ApiNodeSelector | undefined): readonly NodeSelectorTerm[] | undefined {
  const raw = mappingOf(value, 'a node affinity');
  if (raw === undefined) return undefined;
  return mapList(raw.nodeSelectorTerms, 'nodeSelectorTerms', (term) => ({
    labels: mapList(term.matchExpressions, 'matchExpressions', convertRequirement),
    fields: mapList(term.matchFields, 'matchFields', convertRequirement),
  }));
}
