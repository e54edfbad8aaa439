import type { Node } from '../model/node.js';
import type { PodNeeds } from '../model/pod.js';
import { isCordonedAgainst } from './filters/cordon.js';
import { selectsNode } from './filters/node-affinity.js';
import { findUntoleratedTaint } from './filters/taints.js';
import { findUnreachableVolume } from './filters/volume-affinity.js';
import { findUnbindableClaim } from './filters/volume-binding.js';
import { findZoneConflict } from './filters/volume-zone.js';
import { NO_BINDINGS } from './volumes/binding.js';
import type { PodVolumes } from './volumes/catalog.js';

/** Cordon, taints, node selector and node affinity: what no other pod can change. */
export function suitsNode(needs: PodNeeds, node: Node): boolean {
  return (
    !isCordonedAgainst(needs.tolerations, node) &&
    findUntoleratedTaint(needs.tolerations, node) === undefined &&
    selectsNode(needs, node)
  );
}

/** Equal for needs that `suitsNode` judges alike. */
export function suitabilityKey({ tolerations, nodeSelector, nodeAffinity }: PodNeeds): string {
  return JSON.stringify([tolerations, nodeSelector, nodeAffinity]);
}

export function volumesSuitNode(volumes: PodVolumes, node: Node): boolean {
  return (
    volumes.faults.length === 0 &&
    findUnreachableVolume(volumes, node) === undefined &&
    findZoneConflict(volumes, node) === undefined &&
    findUnbindableClaim(volumes, node, NO_BINDINGS) === undefined
  );
}
