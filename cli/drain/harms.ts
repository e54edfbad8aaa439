import { groupBy } from '../../lambda/model/collections.js';
import { counted } from '../../lambda/model/finding.js';
import { isKubeletReady } from '../../lambda/model/node.js';
import { isBatch, needsEviction, podKey, type Pod } from '../../lambda/model/pod.js';
import { movePods, podsToMove } from '../../lambda/planning/disruption/simulate.js';
import { readClusterState } from '../../lambda/planning/state/cluster-state.js';
import { indexInput } from '../../lambda/planning/state/input.js';
import { placeOnReady } from '../../lambda/planning/state/placement.js';
import { PlanState } from '../../lambda/planning/state/plan-state.js';
import { isLeftToFinish } from '../../lambda/policy/drain-rules/batch.js';
import { isExpendable, type DrainTerms, type RuleContext } from '../../lambda/policy/drain-rules/rule.js';
import { allowanceOf, availabilityOf, isAvailable } from '../../lambda/policy/availability.js';
import type { Workload } from '../../lambda/policy/workloads.js';
import type { Situation } from '../situation.js';
import type { Harm } from './result.js';

const DISRUPTING: DrainTerms = { cause: 'manual', consent: { disrupts: true } };

type Injury = Omit<Harm, 'workload'>;

function injury(reason: Harm['reason'], message: string, pods: readonly Pod[]): Injury[] {
  return pods.length === 0 ? [] : [{ reason, message, pods: pods.map(podKey) }];
}

function lostReplicas(
  pods: readonly Pod[],
  workload: Workload | undefined,
  { pdbsOf, settings, nowMs }: RuleContext,
): Injury[] {
  const ready = pods.filter((pod) => isAvailable(pod) && !isBatch(pod));
  if (!workload) return injury('OnlyReplica', 'It is deleted, and no controller recreates it.', ready);
  const { desired } = workload;
  if (desired <= 1) return injury('OnlyReplica', 'Its only replica is down until another is Ready.', ready);
  const allowance = allowanceOf(workload);
  // Each node waits for the replicas that are starting, so only those that stay down add to its own.
  const { stuck } = availabilityOf(workload, nowMs, settings.maxNodeProvisionTimeMs);
  const downWith = (lost: readonly Pod[]): number => stuck + lost.length;
  const unbudgeted = ready.filter((pod) => pdbsOf(pod).length === 0);
  const losses = [...groupBy(unbudgeted, ({ nodeName }) => nodeName).values()].filter(
    (lost) => downWith(lost) > allowance,
  );
  const down = Math.max(0, ...losses.map(downWith));
  const message = `Up to ${down} of its ${desired} replicas are down at once, where ${allowance} would be allowed.`;
  return injury('BeyondAllowance', message, losses.flat());
}

function lostWork(pods: readonly Pod[]): Injury[] {
  const batch = pods.filter((pod) => isBatch(pod) && pod.safeToEvict !== 'true');
  return injury('CutShort', `The work of ${counted(batch.length, 'pod')} is cut short.`, batch);
}

function lostRoom(pods: readonly Pod[]): Injury[] {
  return injury('NoRoom', `No Ready node has room for ${counted(pods.length, 'pod')}.`, pods);
}

/** Takes each node alone, since it is replaced before the next one goes. */
function strandedUids(state: PlanState, nodeNames: readonly string[]): Set<string> {
  const strandedOn = (name: string): Pod[] =>
    state.whatIf(() => movePods(state, name, podsToMove(state, name), (pod) => placeOnReady(state, pod)));
  return new Set(nodeNames.flatMap(strandedOn).map(({ uid }) => uid));
}

/** What draining these nodes with `--disrupt` does that a drain without it would not. */
export function harmsOf({ snapshot, memory, settings, nowMs }: Situation, nodeNames: readonly string[]): Harm[] {
  const cluster = readClusterState(indexInput(snapshot, memory, settings, nowMs));
  // The pods of a dead node are down already.
  const views = cluster.nodes.filter(({ node }) => nodeNames.includes(node.name) && isKubeletReady(node));
  const stranded = strandedUids(
    new PlanState(cluster),
    views.map(({ node }) => node.name),
  );
  const { workloadOf } = cluster.rules;
  const nameOf = (pod: Pod): string =>
    workloadOf(pod)?.name ?? `${pod.controller?.kind ?? 'Pod'} ${pod.namespace}/${(pod.controller ?? pod).name}`;
  const evicted = views
    .flatMap(({ pods }) => pods)
    .filter((pod) => needsEviction(pod) && !isExpendable(pod, settings) && !isLeftToFinish(pod, settings, DISRUPTING));
  return [...groupBy(evicted, nameOf)]
    .sort(([left], [right]) => (left < right ? -1 : 1))
    .flatMap(([workload, pods]) =>
      [
        ...lostReplicas(pods, pods[0] && workloadOf(pods[0]), cluster.rules),
        ...lostWork(pods),
        ...lostRoom(pods.filter(({ uid, controller }) => controller && stranded.has(uid))),
      ].map((each) => ({ workload, ...each })),
    );
}
