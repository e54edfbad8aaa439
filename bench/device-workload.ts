import { sumBy } from '../lambda/model/collections.js';
import type { Plan, PodVerdict } from '../lambda/model/plan.js';
import { deferredAmong } from '../lambda/planning/verdicts/deferred.js';
import { anyGpus, claimShapeAt } from './device-claims.js';
import { claimTemplateOf, GPU_CLASS, gpuDeployment, podWithClaim, sliceAt, type Placement } from './device-objects.js';
import { GPU_FLEET, GPUS_PER_NODE } from './workload-account.js';
import { nodeNameOf, replicaSetOf, type RawObject } from './workload-objects.js';
import { inRunsOfReplicas, isUnderUsed, runningOn, workloadOf, type Workload } from './workload.js';

/** The GPUs of each pod that runs on the node. */
function gpusInUse(nodeIndex: number): number[][] {
  if (isUnderUsed(nodeIndex)) return [[0], [2, 3]];
  const first = nodeIndex % 4 === 0 ? [[0]] : [[0], [1]];
  return [...first, [2, 3], [4, 5, 6, 7]];
}

function runningWithClaims(nodeIndexes: readonly number[]): RawObject[] {
  const placements = nodeIndexes.flatMap((index) =>
    gpusInUse(index).map((gpuIndexes): Placement => ({ nodeName: nodeNameOf(index), gpuIndexes })),
  );
  return [1, 2, 4].flatMap((count) =>
    inRunsOfReplicas(placements.filter(({ gpuIndexes }) => gpuIndexes.length === count)).flatMap((replicas, run) => {
      const app = gpuDeployment(`serve-${count}-${run}`, String(4 * count), anyGpus(count));
      const pods = replicas.flatMap((placement, replica) => podWithClaim(app, replica, placement));
      return [claimTemplateOf(app), replicaSetOf(app, replicas.length), ...pods];
    }),
  );
}

/** No two Deployments request the same CPU, so that those of one claim shape are still unlike. */
function pendingWithClaims(nodeIndexes: readonly number[]): RawObject[] {
  return inRunsOfReplicas(nodeIndexes).flatMap((replicas, run) => {
    const { minGpus, devices } = claimShapeAt(run);
    const app = gpuDeployment(`pending-${run}`, `${4000 * minGpus + 10 * run}m`, devices);
    const pods = replicas.flatMap((_, replica) => podWithClaim(app, replica));
    return [claimTemplateOf(app), replicaSetOf(app, replicas.length), ...pods];
  });
}

/**
 * The usual running pods, on nodes of 8 GPUs of three products. Further pods hold 3 GPUs of each under-used node and
 * 7 or 8 of the others. There is one pending claim a node, in a dozen shapes, and most need new nodes.
 */
export function deviceWorkload(nodeCount: number): Workload {
  const indexes = Array.from({ length: nodeCount }, (_, index) => index);
  const pods = [...runningOn(indexes), ...runningWithClaims(indexes), ...pendingWithClaims(indexes)];
  return workloadOf(nodeCount, [GPU_CLASS, ...indexes.map(sliceAt), ...pods], undefined, GPU_FLEET);
}

function minGpusOf(pods: readonly PodVerdict[]): number {
  return sumBy(pods, ({ pod }) => claimShapeAt(Number(/pending-(\d+)/.exec(pod)?.[1])).minGpus);
}

/** A plan that skipped claims, or gave a GPU away twice, would make the timing meaningless. */
export function assertClaimsServed({ pods, nodes, scaleUps }: Plan, nodeCount: number): void {
  const onOld = pods.filter(({ outcome }) => outcome === 'fits-existing-node');
  const onNew = pods.filter(({ outcome }) => outcome === 'triggers-scale-up');
  const added = sumBy(scaleUps, (scaleUp) => scaleUp.nodes);
  const judged = nodes.length - deferredAmong(pods, nodes).nodeCount;
  const overbooked = Array.from({ length: nodeCount }, (_, index) => index).filter((index) => {
    const placed = onOld.filter(({ node }) => node === nodeNameOf(index));
    return gpusInUse(index).flat().length + minGpusOf(placed) > GPUS_PER_NODE;
  });
  const areAllPlaced = onOld.length + onNew.length === nodeCount && onOld.length > 0 && onNew.length > onOld.length;
  const isThereRoom = overbooked.length === 0 && minGpusOf(onNew) <= GPUS_PER_NODE * added;
  if (areAllPlaced && isThereRoom && judged === nodeCount) return;
  throw new Error(
    `Of ${nodeCount} claims the plan placed ${onOld.length} on existing nodes, overbooking ${overbooked.length}, and ` +
      `${onNew.length} that need ${minGpusOf(onNew)} GPUs on ${added} new ones. It judged ${judged} nodes.`,
  );
}
