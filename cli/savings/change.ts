import type { Settings } from '../../lambda/config/settings.js';
import type { Cluster } from '../../lambda/model/cluster.js';
import type { Group } from '../../lambda/model/group.js';
import type { SteadyState } from './steady-state.js';

/** What a user is told of a change. */
export interface Advice {
  readonly kind: 'workload' | 'minimum' | 'setting' | 'instance-type' | 'combination';
  readonly subject: string;
  readonly remedy: string;
  /** What the change costs the service. */
  readonly risk: string;
}

export type Edit = (state: SteadyState) => SteadyState;

/** What is planned with. */
export interface Trial {
  readonly apply: Edit;
  readonly savesBySwaps?: boolean;
  /** For a schedule: the share of the time in which its window is open. */
  readonly shareOfTime?: number;
}

/** Something that the user could do. */
export interface Change extends Advice, Trial {
  /** The nodes that are known to be kept for want of it. */
  readonly nodes?: readonly string[];
}

export function inTurn(edits: readonly Edit[]): Edit {
  return (state) => edits.reduce((edited, edit) => edit(edited), state);
}

export function editSettings(edit: (settings: Settings) => Partial<Settings>): Edit {
  return (state) => ({ ...state, settings: { ...state.settings, ...edit(state.settings) } });
}

export function editCluster(edit: (cluster: Cluster) => Partial<Cluster>): Edit {
  return ({ snapshot, ...rest }) => ({
    ...rest,
    snapshot: { ...snapshot, cluster: { ...snapshot.cluster, ...edit(snapshot.cluster) } },
  });
}

export function editGroups(edit: (groups: readonly Group[]) => Group[]): Edit {
  return ({ snapshot, ...rest }) => ({ ...rest, snapshot: { ...snapshot, groups: edit(snapshot.groups) } });
}

export function distinctSentences(texts: readonly string[]): string {
  return [...new Set(texts)].join(' ');
}

export function combined(changes: readonly Change[]): Change {
  return {
    kind: 'combination',
    subject: changes.map(({ subject }) => subject).join(' + '),
    remedy: changes.map(({ subject, remedy }) => `${subject}: ${remedy}`).join(' '),
    risk: changes.map(({ subject, risk }) => `${subject}: ${risk}`).join(' '),
    apply: inTurn(changes.map(({ apply }) => apply)),
    shareOfTime: Math.min(...changes.map(({ shareOfTime = 1 }) => shareOfTime)),
  };
}
