import type { Declaration, TemplateFinding } from '../../../model/memory.js';
import type { Taint } from '../../../model/taint.js';
import { isWorkload } from '../../../model/pod.js';
import type { PlanInput } from '../input.js';
import type { ManagedNode } from '../nodes.js';
import { firstTaints } from '../taints.js';
import { isNamed, type Mark } from './declarations.js';
import { hasTaintKey } from './evidence.js';

/** A finding is trusted for this many times as long as launches have gone on showing it. */
const TRUST_FACTOR = 5;

export function taintMarks(taints: readonly Pick<Taint, 'key'>[]): Mark[] {
  return [...new Set(taints.map(({ key }) => key))].map((key) => ({ kind: 'taint', key }));
}

/** Whether a pod on the node names the taint in its tolerations. */
export function expectsTaint({ pods }: ManagedNode, key: string): boolean {
  return pods.some((pod) => isWorkload(pod) && pod.needs.tolerations.some((each) => each.key === key));
}

export interface FindingSources {
  readonly earlier: readonly TemplateFinding[];
  readonly declared: readonly Declaration[];
  /** The taints that are to be remembered of the group. */
  readonly taints: readonly Taint[];
  readonly currentNodes: readonly ManagedNode[];
}

/** Follows what keeps pods off a group's nodes although the group does not say so. A taint is followed from a node's start. */
export function trackFindings(
  { earlier, declared, taints, currentNodes }: FindingSources,
  { settings, nowMs }: PlanInput,
): TemplateFinding[] {
  const joinedWith = currentNodes.flatMap(({ node, pods, isYoung }) =>
    isYoung ? firstTaints(node, pods, settings) : [],
  );
  const stillSet = earlier.filter(
    ({ kind, key }) => kind === 'taint' && currentNodes.some(({ node }) => hasTaintKey(node.taints, key)),
  );
  const marks = [
    ...taintMarks([...taints, ...joinedWith, ...stillSet]).filter((mark) => !isNamed(declared, mark)),
    ...declared.filter(({ kind, standing }) => kind === 'label' && standing === 'disproved'),
  ];
  const newestAtMs = Math.max(0, ...currentNodes.map(({ startedAtMs }) => startedAtMs));
  return marks.map(({ kind, key }) => {
    const known = earlier.find((each) => each.kind === kind && each.key === key);
    const wasIntended = known ? known.isIntended : !hasTaintKey(joinedWith, key);
    const isIntended =
      kind === 'taint' && (wasIntended === true || currentNodes.some((view) => expectsTaint(view, key)));
    const shownAtMs = Math.max(known?.shownAtMs ?? 0, newestAtMs);
    return { kind, key, sinceMs: known?.sinceMs ?? nowMs, shownAtMs, isIntended: isIntended || undefined };
  });
}

/** An agent that was broken for a launch or two must not keep a group at zero for ever, where no node can correct it. */
export function isDueForRetry(
  { sinceMs, shownAtMs, isIntended }: Omit<TemplateFinding, 'kind' | 'key'>,
  nowMs: number,
): boolean {
  return !isIntended && nowMs - shownAtMs > TRUST_FACTOR * (shownAtMs - sinceMs);
}
