import type { Host } from '../host.js';
import { attachLimits } from './attach-limits.js';
import { claims } from './claims.js';
import { cordon } from './cordon.js';
import { diskConflicts } from './disk-conflicts.js';
import { exclusiveClaims } from './exclusive-claims.js';
import { existingAntiAffinity } from './existing-anti-affinity.js';
import type { Filter, Rejection, Subject } from './filter.js';
import { hostPorts } from './host-ports.js';
import { nodeAffinity } from './node-affinity.js';
import { podAffinity } from './pod-affinity.js';
import { podAntiAffinity } from './pod-anti-affinity.js';
import { resources } from './resources.js';
import { taints } from './taints.js';
import { topologySpread } from './topology-spread.js';
import { volumeAffinity } from './volume-affinity.js';
import { volumeBinding } from './volume-binding.js';
import { volumeZone } from './volume-zone.js';

/** The first rejection is the one reported, so what no amount of room would cure comes first. */
const FILTERS: readonly Filter[] = [
  claims,
  exclusiveClaims,
  cordon,
  taints,
  nodeAffinity,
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
];

/** For speed: most pods have no volumes, and most nodes are turned down for lack of room. */
const WITHOUT_VOLUMES: readonly Filter[] = [
  resources,
  cordon,
  taints,
  nodeAffinity,
  topologySpread,
  podAffinity,
  podAntiAffinity,
  existingAntiAffinity,
  hostPorts,
];

export function passesFilters(subject: Subject, host: Host): boolean {
  const { claims: podClaims, needs } = subject.pod;
  for (const filter of podClaims.length + needs.inlineDisks.length === 0 ? WITHOUT_VOLUMES : FILTERS) {
    if (filter.find(subject, host.node, host) !== undefined) return false;
  }
  return true;
}

export function firstRejection(subject: Subject, host: Host): Rejection | undefined {
  for (const filter of FILTERS) {
    const obstacle = filter.find(subject, host.node, host);
    if (obstacle !== undefined) return filter.describe(obstacle, subject, host);
  }
  return undefined;
}
