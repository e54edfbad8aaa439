import type { Cluster } from '../model/cluster.js';
import { append, getOrAdd } from '../model/collections.js';
import type { Pod } from '../model/pod.js';
import { Simulation } from './simulation.js';

interface NominatedPod {
  readonly pod: Pod;
  readonly withoutAntiAffinity: Pod;
}

/** The scheduler requires a fit both with and without the node's nominated pods, which may never arrive. */
function fitsWithNominatedPods(
  simulation: Simulation,
  pod: Pod,
  nodeName: string,
  nominatedPods: readonly NominatedPod[] | undefined,
): boolean {
  if (!simulation.fits(pod, nodeName)) return false;
  if (nominatedPods === undefined) return true;
  // The scheduler decides whether to skip its InterPodAffinity plugin before it adds the nominated pods.
  const heedsAntiAffinity = simulation.meetsPodAffinity(pod);
  const checkpoint = simulation.checkpoint();
  for (const nominated of nominatedPods) {
    if (nominated.pod.uid === pod.uid || nominated.pod.priority < pod.priority) continue;
    simulation.nominate(heedsAntiAffinity ? nominated.pod : nominated.withoutAntiAffinity, nodeName);
  }
  const fits = simulation.fits(pod, nodeName);
  simulation.rollback(checkpoint);
  return fits;
}

/** Returns, by pod UID, the nodes that pass the scheduler's filters for that pod alone in the unchanged cluster. */
export function fitsNodes(cluster: Cluster, pods: readonly Pod[]): Map<string, string[]> {
  const simulation = new Simulation(cluster);
  const nodeNames = cluster.nodes.map(({ name }) => name);
  const nominatedPods = new Map<string, NominatedPod[]>();
  for (const pod of cluster.pods) {
    if (pod.nodeName !== undefined || pod.nominatedNodeName === undefined) continue;
    const withoutAntiAffinity = { ...pod, needs: { ...pod.needs, antiAffinity: [] } };
    append(nominatedPods, pod.nominatedNodeName, { pod, withoutAntiAffinity });
  }
  const judged = new Map<string, string[]>();
  const judge = (pod: Pod): string[] => {
    const key = [simulation.equivalenceIdOf(pod), pod.priority, pod.nominatedNodeName].join();
    return getOrAdd(judged, key, () =>
      nodeNames.filter((name) => fitsWithNominatedPods(simulation, pod, name, nominatedPods.get(name))),
    );
  };
  return new Map(pods.map((pod) => [pod.uid, judge(pod)]));
}
