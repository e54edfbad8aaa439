import { finding, NOT_MODELLED } from '../../model/finding.js';
import type { Rule } from './rule.js';

export const unmodelledRule: Rule = ({ needs: { unmodelled } }) => {
  if (unmodelled.length === 0) return undefined;
  const message = `Ebbtide cannot judge ${unmodelled.join(' or ')}, so it cannot tell where the pod would go.`;
  return finding(NOT_MODELLED, message, 'Move the pod by hand.');
};
