import type { Finding } from '../../model/finding.js';
import { builtInOwnerOf, isFinished, isTerminating, type Pod } from '../../model/pod.js';
import { setAsideFinding } from '../../model/set-aside.js';
import type { DrainTerms, Rule } from './rule.js';

/** A pod that is set aside keeps its node, even a DaemonSet pod, until it is deleted or an operator consents. */
export function setAsideObjection(pod: Pod, { consent }: Pick<DrainTerms, 'consent'>): Finding | undefined {
  if (!pod.setAside || isFinished(pod) || isTerminating(pod) || consent?.disrupts) return undefined;
  return setAsideFinding(pod.setAside);
}

export const setAsidePdbRule: Rule = (pod, { setAsidePdbOf }) => {
  const setAside = setAsidePdbOf(pod);
  return setAside && setAsideFinding(setAside);
};

/** How many replicas the workload can spare is unknown. */
export const setAsideControllerRule: Rule = (pod, { controllerOf }) => {
  const owner = builtInOwnerOf(pod);
  const setAside = owner && controllerOf?.(pod.namespace, owner)?.setAside;
  return setAside && setAsideFinding(setAside);
};
