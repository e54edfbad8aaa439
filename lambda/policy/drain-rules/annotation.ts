import { finding, type Finding } from '../../model/finding.js';
import { SAFE_TO_EVICT } from '../../model/well-known.js';
import { type Rule } from './rule.js';

export const WAITS_FOR_COMPLETION = 'WaitsForCompletion';

export function waitsForCompletion({ reason }: Finding): boolean {
  return reason === WAITS_FOR_COMPLETION;
}

export const annotationRule: Rule = ({ safeToEvict }) => {
  if (safeToEvict !== 'false') return undefined;
  return finding('NotSafeToEvictAnnotation', `It is annotated ${SAFE_TO_EVICT}: "false".`, 'Remove the annotation.');
};

export const onCompletionRule: Rule = () =>
  finding(WAITS_FOR_COMPLETION, 'It is annotated to be left until it completes.', 'Wait for the pod to finish.');
