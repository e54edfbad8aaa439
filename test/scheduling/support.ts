import { Simulation } from '../../lambda/scheduling/simulation.js';
import { clusterOf, type RawObject } from '../support/objects.js';

export function simulate(...objects: (RawObject | RawObject[])[]) {
  const cluster = clusterOf(...objects);
  const podNamed = (name: string) => cluster.pods.find((pod) => pod.name === name)!;
  return { cluster, simulation: new Simulation(cluster), podNamed };
}

/** For each node in turn, `fits` or the reason why the pod named `p` does not. */
export function verdicts(...objects: (RawObject | RawObject[])[]): string[] {
  const { cluster, simulation, podNamed } = simulate(...objects);
  return cluster.nodes.map(({ name }) => simulation.check(podNamed('p'), name)?.reason ?? 'fits');
}
