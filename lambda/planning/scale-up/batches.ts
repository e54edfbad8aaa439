import { groupBy, sumBy } from '../../model/collections.js';
import type { Pod } from '../../model/pod.js';
import { amountOf } from '../../model/resources.js';
import type { Board } from '../board.js';
import { sizeOf } from '../pod-size.js';
import type { Growable } from '../survey/views.js';

/** Pods that the filters judge alike, so that one refusal stands for all. */
export interface Batch {
  readonly sample: Pod;
  readonly pods: readonly Pod[];
  /** The groups whose new nodes could suit them. */
  readonly groups: ReadonlySet<Growable>;
}

/** Largest first. `kindOf` keeps apart pods that differ in ways that the filters do not see. */
export function batchPods(board: Board, pods: readonly Pod[], kindOf: (pod: Pod) => string = () => ''): Batch[] {
  const alike = groupBy(pods, (pod) => `${String(board.simulation.shapeOf(pod))} ${kindOf(pod)}`);
  return [...alike.values()]
    .flatMap((members) => (members[0] ? [{ sample: members[0], pods: members, groups: new Set<Growable>() }] : []))
    .sort((a, b) => sizeOf(b.sample) - sizeOf(a.sample));
}

/** A group that spans zones may launch in the wrong one, so it is a candidate only when no group is sure to suit. */
export function withGroups(board: Board, batch: Batch, candidates: readonly Growable[]): Batch {
  const sure: Growable[] = [];
  const possible: Growable[] = [];
  for (const group of candidates) {
    const { zones } = group.template;
    const suited = zones.filter(({ node }) => board.simulation.suits(batch.sample, node)).length;
    if (suited > 0) (suited === zones.length ? sure : possible).push(group);
  }
  const canHold = (group: Growable): boolean =>
    group.template.zones.some((zone) => board.tryOut(() => board.simulation.fits(batch.sample, board.imagine(zone))));
  return { ...batch, groups: new Set(possible.length === 0 || sure.some(canHold) ? sure : [...sure, ...possible]) };
}

/** Enough that the last, part-filled node hardly moves an estimate of waste. */
const NODES_IN_SAMPLE = 40;

/** Of demand for very many nodes, every so-manyth pod; of any other, all. */
export function sampleOf(batches: readonly Batch[], groups: readonly Growable[]): readonly Batch[] {
  const nodesFor = (name: string): number =>
    sumBy(batches, ({ sample, pods }) => pods.length * amountOf(sample.needs.requests, name)) /
    Math.max(...groups.map(({ template }) => amountOf(template.blueprint.allocatable, name)));
  const stride = Math.floor(Math.max(nodesFor('cpu'), nodesFor('memory')) / NODES_IN_SAMPLE);
  if (!(stride > 1)) return batches;
  let position = 0;
  return batches
    .map((batch) => ({ ...batch, pods: batch.pods.filter(() => position++ % stride === 0) }))
    .filter(({ pods }) => pods.length > 0);
}

/** Offers each batch's pods to `place` until one is refused, and answers with what is left. */
export function placeBatches(batches: readonly Batch[], place: (pod: Pod, batch: Batch) => boolean): Batch[] {
  return batches.flatMap((batch) => {
    const refusedAt = batch.pods.findIndex((pod) => !place(pod, batch));
    if (refusedAt < 0) return [];
    return refusedAt === 0 ? [batch] : [{ ...batch, pods: batch.pods.slice(refusedAt) }];
  });
}
