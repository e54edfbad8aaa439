import type { Node } from '../../model/node.js';
import type { Pod } from '../../model/pod.js';
import type { Host } from '../host.js';
import type { Profile } from '../profiles.js';
import type { TopologyRules } from '../topology/topology.js';
import type { PodVolumes } from '../volumes/catalog.js';
import type { VolumeState } from '../volumes/volume-state.js';

export interface Rejection {
  /** A stable word, such as `InsufficientResources`. */
  readonly reason: string;
  readonly message: string;
  readonly remedy: string;
}

/** The pod being judged, with everything about it looked up once. */
export interface Subject {
  readonly pod: Pod;
  readonly profile: Profile;
  readonly rules: TopologyRules;
  readonly volumes: PodVolumes;
  readonly storage: VolumeState;
}

/** One of kube-scheduler's filters. Finding is apart from describing because most rejections are never shown. */
export interface Filter<Obstacle = unknown> {
  find(subject: Subject, node: Node, host: Host): Obstacle | undefined;
  describe(obstacle: Obstacle, subject: Subject, host: Host): Rejection;
}
