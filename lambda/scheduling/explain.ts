import type { Cluster } from '../model/cluster.js';
import type { Pod } from '../model/pod.js';
import { append, getOrAdd } from './get-or-add.js';
import { Simulation } from './simulation.js';

interface Nominee {
  readonly pod: Pod;
  readonly withoutAntiAffinity: Pod;
}

/** The scheduler wants a fit both with the node's nominated pods and without them, as they may never arrive. */
function fitsBeside(
  simulation: Simulation,
  pod: Pod,
  nodeName: string,
  nominees: readonly Nominee[] | undefined,
): boolean {
  if (!simulation.fits(pod, nodeName)) return false;
  if (nominees === undefined) return true;
  // It decides whether to skip its affinity plugin before it adds them.
  const heedsAntiAffinity = simulation.meetsPodAffinity(pod);
  const checkpoint = simulation.checkpoint();
  for (const nominee of nominees) {
    if (nominee.pod.uid === pod.uid || nominee.pod.priority < pod.priority) continue;
    simulation.nominate(heedsAntiAffinity ? nominee.pod : nominee.withoutAntiAffinity, nodeName);
  }
  const fits = simulation.fits(pod, nodeName);
  simulation.rollback(checkpoint);
  return fits;
}

/** By UID, the nodes that pass the scheduler's filters for each pod alone, as the cluster stands. */
export function fitsNodes(cluster: Cluster, pods: readonly Pod[]): Map<string, string[]> {
  const simulation = new Simulation(cluster);
  const nodeNames = cluster.nodes.map(({ name }) => name);
  const nominees = new Map<string, Nominee[]>();
  for (const pod of cluster.pods) {
    if (pod.nodeName !== undefined || pod.nominatedNodeName === undefined) continue;
    const withoutAntiAffinity = { ...pod, needs: { ...pod.needs, antiAffinity: [] } };
    append(nominees, pod.nominatedNodeName, { pod, withoutAntiAffinity });
  }
  const judged = new Map<string, string[]>();
  const judge = (pod: Pod): string[] => {
    const key = [simulation.shapeOf(pod), pod.priority, pod.nominatedNodeName].join();
    return getOrAdd(judged, key, () =>
      nodeNames.filter((name) => fitsBeside(simulation, pod, name, nominees.get(name))),
    );
  };
  return new Map(pods.map((pod) => [pod.uid, judge(pod)]));
}
