import { finding, type Finding } from './finding.js';

export const SET_ASIDE = 'SetAside';

/** Names an object that Ebbtide cannot understand, and says why. */
export interface SetAside {
  readonly kind: string;
  /** With its namespace, if it has one: `default/data`. */
  readonly name: string;
  readonly problem: string;
}

/** An object that is set aside stays in the model, with the fields that could be read and cautious values for the rest. */
export interface MayBeSetAside {
  readonly setAside?: SetAside;
}

export function isSetAside({ setAside }: MayBeSetAside): boolean {
  return setAside !== undefined;
}

export function setAsideFinding({ kind, name, problem }: SetAside): Finding {
  const remedy = 'Correct or delete it. If a later release of Kubernetes or AWS brought the value, upgrade Ebbtide.';
  return finding(SET_ASIDE, `${kind} ${name} is set aside: ${problem}.`, remedy);
}
