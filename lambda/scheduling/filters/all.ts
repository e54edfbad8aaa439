import type { Node } from '../../model/node.js';
import type { PodNeeds } from '../../model/pod.js';
import { NO_DEVICES } from '../devices/catalog.js';
import type { NodeInfo } from '../node-info.js';
import { NO_BINDINGS } from '../volumes/binding.js';
import { NO_VOLUMES, type PodVolumes } from '../volumes/catalog.js';
import { attachLimits } from './attach-limits.js';
import { cordon } from './cordon.js';
import { dynamicResources } from './devices.js';
import { nodeFeatures } from './features.js';
import type { CycleState, Filter, Rejection, StaticFilter } from './filter.js';
import { hostPorts } from './host-ports.js';
import { existingAntiAffinity, podAffinity, podAntiAffinity } from './inter-pod-affinity.js';
import { nodeAffinity } from './node-affinity.js';
import { resources } from './resources.js';
import { taints } from './taints.js';
import { topologySpread } from './topology-spread.js';
import { unusablePvcs } from './unusable-pvcs.js';
import { volumeAffinity } from './volume-affinity.js';
import { volumeBinding } from './volume-binding.js';
import { diskConflicts, readWriteOncePod } from './volume-restrictions.js';
import { volumeZone } from './volume-zone.js';

/** The first rejection is the one reported, so the filters that free resources cannot satisfy come first. */
const FILTERS: readonly Filter[] = [
  unusablePvcs,
  readWriteOncePod,
  cordon,
  taints,
  nodeAffinity,
  nodeFeatures,
  volumeAffinity,
  volumeZone,
  volumeBinding,
  resources,
  hostPorts,
  diskConflicts,
  attachLimits,
  topologySpread,
  podAffinity,
  podAntiAffinity,
  existingAntiAffinity,
  dynamicResources,
];

const STATIC_FILTERS = FILTERS.filter((filter): filter is StaticFilter<unknown, keyof PodNeeds> => 'reads' in filter);
const STATIC_FIELDS = [...new Set(STATIC_FILTERS.flatMap(({ reads }) => reads))];
const KEYED_FILTERS = FILTERS.filter((filter) => 'keyOf' in filter);
/** With more, making a pod's key costs more than the index saves. */
const MAX_SETS_IN_KEY = 32;

// For speed: most pods have no volumes, and most nodes are rejected for lack of resources.
const WITHOUT_VOLUMES = [resources, ...FILTERS.filter((filter) => filter !== resources && !filter.isForVolumes)];
const STATIC_WITHOUT_VOLUMES = STATIC_FILTERS.filter(({ isForVolumes }) => !isForVolumes);

export function passesFilters(state: CycleState, nodeInfo: NodeInfo): boolean {
  for (const filter of state.volumes === NO_VOLUMES ? WITHOUT_VOLUMES : FILTERS) {
    if (filter.find(state, nodeInfo.node, nodeInfo) !== undefined) return false;
  }
  return true;
}

/** Whether the scheduler gets as far as the pod's devices on this node. */
export function passesOtherFilters(state: CycleState, nodeInfo: NodeInfo): boolean {
  return passesFilters({ ...state, devices: NO_DEVICES }, nodeInfo);
}

export function firstRejection(state: CycleState, nodeInfo: NodeInfo): Rejection | undefined {
  for (const filter of FILTERS) {
    const obstacle = filter.find(state, nodeInfo.node, nodeInfo);
    if (obstacle !== undefined) return filter.describe(obstacle, state, nodeInfo);
  }
  return undefined;
}

/** Whether the pod passes the static filters, whose result no other pod can change. */
export function suitsNode(needs: PodNeeds, node: Node, volumes: PodVolumes = NO_VOLUMES): boolean {
  const state = { needs, volumes, storage: NO_BINDINGS };
  for (const filter of volumes === NO_VOLUMES ? STATIC_WITHOUT_VOLUMES : STATIC_FILTERS) {
    if (filter.find(state, node) !== undefined) return false;
  }
  return true;
}

/** Needs with the same key suit the same nodes. */
export function suitabilityKey(needs: PodNeeds): string {
  return JSON.stringify(STATIC_FIELDS.map((field) => needs[field]));
}

/** A test of nodes that every node which fits the pod passes. Tests with the same key give the same answers. */
export interface Prefilter {
  readonly key: string;
  readonly passes: (nodeInfo: NodeInfo) => boolean;
}

/** The static filters, and for a pod that other pods can keep off a node, those filters too. The stricter comes last. */
export function prefiltersOf(state: CycleState, suitabilityId: number): Prefilter[] {
  // What a waiting PVC can bind to depends on the pods that were placed before.
  const volumes = state.volumes.bound.length > 0 ? { ...state.volumes, waiting: [] } : NO_VOLUMES;
  const suits: Prefilter = { key: String(suitabilityId), passes: ({ node }) => suitsNode(state.needs, node, volumes) };
  if (state.rules.sets.length > MAX_SETS_IN_KEY) return [suits];
  const keys = KEYED_FILTERS.map((filter) => filter.keyOf?.(state) ?? []);
  if (keys.every(({ length }) => length === 0)) return [suits];
  const passes = (nodeInfo: NodeInfo): boolean =>
    suits.passes(nodeInfo) &&
    KEYED_FILTERS.every((filter) => filter.find(state, nodeInfo.node, nodeInfo) === undefined);
  return [suits, { key: JSON.stringify([suitabilityId, keys]), passes }];
}
