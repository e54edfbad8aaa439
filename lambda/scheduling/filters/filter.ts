import type { Node } from '../../model/node.js';
import type { Pod, PodNeeds } from '../../model/pod.js';
import type { PodDevices } from '../devices/catalog.js';
import type { DeviceState } from '../devices/device-state.js';
import type { NodeInfo } from '../node-info.js';
import type { Demand } from '../resource-table.js';
import type { Topology, TopologyRules } from '../topology/topology.js';
import type { EarlierBindings } from '../volumes/binding.js';
import type { PodVolumes } from '../volumes/catalog.js';
import type { VolumeState } from '../volumes/volume-state.js';

export interface Rejection {
  /** A stable word, such as `InsufficientResources`. */
  readonly reason: string;
  readonly message: string;
  readonly remedy: string;
}

/** What is known about a pod without a simulation. */
interface StaticState<Field extends keyof PodNeeds = keyof PodNeeds> {
  readonly needs: Pick<PodNeeds, Field>;
  readonly volumes: PodVolumes;
  readonly storage: EarlierBindings;
}

/** As in kube-scheduler: what the filters need to know about one pod, looked up once for all nodes. */
export interface CycleState extends StaticState {
  readonly pod: Pod;
  readonly demands: readonly Demand[];
  /** Those and the pod's least number of devices: what a pool's index can rule nodes out by. */
  readonly indexedDemands: readonly Demand[];
  readonly rules: TopologyRules;
  readonly topology: Topology;
  readonly storage: VolumeState;
  readonly devices: PodDevices;
  readonly deviceState: DeviceState;
}

/** One of kube-scheduler's filters. `describe` is separate from `find` because most rejections are never shown. */
export interface Filter<Obstacle = unknown> {
  /** The filter is skipped for a pod with no volumes. */
  readonly isForVolumes?: true;
  find(state: CycleState, node: Node, nodeInfo: NodeInfo): Obstacle | undefined;
  describe(obstacle: Obstacle, state: CycleState, nodeInfo: NodeInfo): Rejection;
  /**
   * All that `find` reads besides the node and the pods on it, as JSON values. While the key stays the same, a node's
   * answer changes only with the node, so a search can keep an index of the nodes that pass.
   */
  keyOf?(state: CycleState): readonly unknown[];
}

/** A filter that does not look at the node's pods, so `suitsNode` can also run it on a node template. */
export interface StaticFilter<Obstacle, Field extends keyof PodNeeds = never> extends Filter<Obstacle> {
  /** The fields of the pod's needs that `find` reads. Pods that agree on them share a search index. */
  readonly reads: readonly Field[];
  find(state: StaticState<Field>, node: Node): Obstacle | undefined;
}
