import type { AwsDocuments } from '../lambda/aws/convert/aws-documents.js';
import { HOSTNAME_LABEL, ZONE_LABEL } from '../lambda/model/well-known.js';
import { accountDocuments, GENERAL_FLEET, type EmptyGroups, type Fleet } from './workload-account.js';
import {
  deployment,
  inZone,
  metadata,
  nodeAt,
  nodeNameOf,
  onePerNode,
  podOf,
  replicaSetOf,
  spreadOver,
  type RawObject,
} from './workload-objects.js';

export interface Workload {
  /** Namespaces, Nodes, ReplicaSets and Pods, in an order in which an API server takes them. */
  readonly objects: readonly RawObject[];
  readonly aws: AwsDocuments;
  readonly clusterName: string;
  readonly nowMs: number;
}

const CLUSTER_NAME = 'bench';
const NOW_MS = Date.parse('2026-06-01T12:00:00Z');
const PODS_PER_NODE = 30;
const REPLICAS = 20;

export function inRunsOfReplicas<Item>(items: readonly Item[]): Item[][] {
  const length = Math.ceil(items.length / REPLICAS);
  return Array.from({ length }, (_, run) => items.slice(run * REPLICAS, (run + 1) * REPLICAS));
}

/** Each run of nodes shares 30 Deployments, of which every tenth keeps its replicas apart. */
function runningObjects(prefix: string, nodeIndexes: readonly number[], cpu: string): RawObject[] {
  return inRunsOfReplicas(nodeIndexes).flatMap((indexes, run) =>
    Array.from({ length: PODS_PER_NODE }, (_, slot) => {
      const name = `${prefix}-${String(run)}-${String(slot)}`;
      const app = deployment(name, cpu, slot % 10 === 0 ? onePerNode(name) : {});
      return [replicaSetOf(app, REPLICAS), ...indexes.map((index, replica) => podOf(app, replica, nodeNameOf(index)))];
    }).flat(),
  );
}

/** At 6 CPUs, each needs a node of its own. */
function pendingObjects(nodeIndexes: readonly number[]): RawObject[] {
  return inRunsOfReplicas(nodeIndexes).flatMap((indexes, run) => {
    const name = `pending-${String(run)}`;
    const kinds = [{}, spreadOver(ZONE_LABEL, name), spreadOver(HOSTNAME_LABEL, name), inZone(run), onePerNode(name)];
    const app = deployment(name, '6', kinds[run % kinds.length]);
    return [replicaSetOf(app, REPLICAS), ...indexes.map((_, replica) => podOf(app, replica))];
  });
}

export function workloadOf(
  nodeCount: number,
  objects: readonly RawObject[],
  emptyGroups?: EmptyGroups,
  fleet: Fleet = GENERAL_FLEET,
): Workload {
  const indexes = Array.from({ length: nodeCount }, (_, index) => index);
  return {
    objects: [
      ...['default', 'kube-system'].map((name) => ({ apiVersion: 'v1', kind: 'Namespace', metadata: metadata(name) })),
      ...indexes.map((index) => nodeAt(index, fleet)),
      ...objects,
    ],
    aws: accountDocuments(CLUSTER_NAME, indexes, fleet, emptyGroups),
    clusterName: CLUSTER_NAME,
    nowMs: NOW_MS,
  };
}

export function isUnderUsed(nodeIndex: number): boolean {
  return nodeIndex % 5 === 0;
}

export function runningOn(nodeIndexes: readonly number[]): RawObject[] {
  const busy = nodeIndexes.filter((index) => !isUnderUsed(index));
  return [...runningObjects('busy', busy, '200m'), ...runningObjects('light', nodeIndexes.filter(isUnderUsed), '80m')];
}

/**
 * Nine groups in three zones, 30 pods a node, a fifth of the nodes under-used, and one pending pod a node. The
 * objects hold little besides what Ebbtide reads, which makes the JSON parsing baseline as fast as it can be.
 */
export function benchmarkWorkload(nodeCount: number): Workload {
  const indexes = Array.from({ length: nodeCount }, (_, index) => index);
  return workloadOf(nodeCount, [...runningOn(indexes), ...pendingObjects(indexes)]);
}
