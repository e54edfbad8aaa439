import type { Cluster } from '../../lambda/model/cluster.js';

interface Named {
  readonly namespace?: string;
  readonly name: string;
}

function byName(left: Named, right: Named): number {
  if (left.namespace === right.namespace) return left.name < right.name ? -1 : 1;
  return `${left.namespace}/` < `${right.namespace}/` ? -1 : 1;
}

/** The planner breaks ties by position. A live read is in this order, and files may be in any. */
export function inNameOrder(cluster: Cluster): Cluster {
  return {
    ...cluster,
    nodes: cluster.nodes.toSorted(byName),
    pods: cluster.pods.toSorted(byName),
    daemonSets: cluster.daemonSets.toSorted(byName),
    budgets: cluster.budgets.toSorted(byName),
    volumes: cluster.volumes.toSorted(byName),
    storageClasses: cluster.storageClasses.toSorted(byName),
  };
}
