import type { Cluster } from '../model/cluster.js';
import type { Pod, PodNeeds } from '../model/pod.js';
import { getOrAdd } from './get-or-add.js';
import type { Profile } from './profiles.js';

/** The pod labels that any affinity or spread selector in the cluster looks at. */
function selectedKeys(cluster: Cluster): Set<string> {
  const constrained = new Set<PodNeeds>();
  const note = ({ needs }: Pod): void => {
    if (needs.affinity.length + needs.antiAffinity.length + needs.spread.length > 0) constrained.add(needs);
  };
  cluster.pods.forEach(note);
  for (const { pod } of cluster.daemonSets) note(pod);
  const keys = new Set<string>();
  for (const { affinity, antiAffinity, spread } of constrained) {
    for (const { selector = [] } of [...affinity, ...antiAffinity, ...spread])
      for (const { key } of selector) keys.add(key);
  }
  return keys;
}

/** Numbers pods so that those which every filter judges alike get the same number, a Job's indexed pods for instance. */
export class Shapes {
  private readonly ids = new Map<string, number>();
  private readonly byNeeds = new Map<PodNeeds, number>();
  private readonly byProfile = new Map<Profile, number>();
  private visibleKeys: Set<string> | undefined = undefined;

  constructor(private readonly cluster: Cluster) {}

  of(pod: Pod, profile: Profile): number {
    const shape = this.byProfile.get(profile) ?? this.addProfile(profile);
    if (pod.claims.length + pod.needs.inlineDisks.length === 0) return shape;
    const owner = pod.claims.some(({ isEphemeral }) => isEphemeral) ? pod.uid : '';
    return this.idOf([shape, pod.claims, pod.nodeName !== undefined, owner]);
  }

  private addProfile(profile: Profile): number {
    const visibleKeys = (this.visibleKeys ??= selectedKeys(this.cluster));
    const keys = Object.keys(profile.labels).filter((key) => visibleKeys.has(key));
    const labels = keys.sort().map((key) => [key, profile.labels[key]]);
    const shape = this.idOf([
      getOrAdd(this.byNeeds, profile.needs, (needs) => this.idOf(needs)),
      profile.namespace,
      labels,
    ]);
    this.byProfile.set(profile, shape);
    return shape;
  }

  private idOf(value: object): number {
    return getOrAdd(this.ids, JSON.stringify(value), () => this.ids.size);
  }
}
