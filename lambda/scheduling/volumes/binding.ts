import type { Node } from '../../model/node.js';
import { matchesNodeTerms, matchesSelector } from '../../model/selector.js';
import { EBS_ZONE_LABEL, type Pvc, type StorageClass, type Volume } from '../../model/storage.js';
import type { WaitingPvc } from './catalog.js';

/** A waiting PVC gets an existing volume. With `volume` undefined, it gets one provisioned for the node. */
export interface Binding {
  readonly pvc: Pvc;
  readonly nodeName: string;
  readonly volume: Volume | undefined;
}

/** The bindings that pods placed earlier have made. */
export interface EarlierBindings {
  bindingOf(pvc: Pvc): Binding | undefined;
  isTaken(volume: Volume): boolean;
}

export const NO_BINDINGS: EarlierBindings = { bindingOf: () => undefined, isTaken: () => false };

export function isReachable(volume: Volume, node: Node): boolean {
  const { nodeAffinity } = volume.migrated && EBS_ZONE_LABEL in node.labels ? volume.migrated : volume;
  return nodeAffinity === undefined || matchesNodeTerms(nodeAffinity, node.labels);
}

export function hasProvisioner({ provisioner }: StorageClass): boolean {
  return provisioner !== 'kubernetes.io/no-provisioner';
}

function canProvision(storageClass: StorageClass, node: Node): boolean {
  const { allowedTopologies } = storageClass;
  return hasProvisioner(storageClass) && (!allowedTopologies || matchesNodeTerms(allowedTopologies, node.labels));
}

function isReservedFor({ claimRef }: Volume, pvc: Pvc): boolean {
  return claimRef?.name === pvc.name && claimRef.namespace === pvc.namespace && (claimRef.uid ?? pvc.uid) === pvc.uid;
}

function hasSizeAndMode(volume: Volume, pvc: Pvc): boolean {
  return (
    volume.bytes >= pvc.bytes &&
    volume.isBlock === pvc.isBlock &&
    volume.attributesClassName === pvc.attributesClassName
  );
}

function isAvailableTo(volume: Volume, pvc: Pvc): boolean {
  return (
    hasSizeAndMode(volume, pvc) &&
    pvc.accessModes.every((mode) => volume.accessModes.includes(mode)) &&
    matchesSelector(pvc.selector ?? [], volume.labels)
  );
}

function findVolume(
  { pvc, reserved, free }: WaitingPvc,
  node: Node,
  isTaken: (volume: Volume) => boolean,
): Volume | undefined {
  const own = reserved.find((volume) => isReservedFor(volume, pvc) && hasSizeAndMode(volume, pvc));
  if (own !== undefined) return isReachable(own, node) ? own : undefined;
  return free.near(node).find((volume) => !isTaken(volume) && isAvailableTo(volume, pvc) && isReachable(volume, node));
}

function bind(
  waiting: WaitingPvc,
  node: Node,
  earlier: EarlierBindings,
  chosen: readonly Binding[],
): Binding | undefined {
  const { pvc, storageClass } = waiting;
  const made = earlier.bindingOf(pvc);
  if (made !== undefined) {
    return (made.volume ? isReachable(made.volume, node) : made.nodeName === node.name) ? made : undefined;
  }
  if ((pvc.selectedNodeName ?? node.name) !== node.name) return undefined;
  const isTaken = (volume: Volume): boolean =>
    earlier.isTaken(volume) || chosen.some((other) => other.volume === volume);
  const volume = pvc.selectedNodeName === undefined ? findVolume(waiting, node, isTaken) : undefined;
  return volume !== undefined || canProvision(storageClass, node) ? { pvc, nodeName: node.name, volume } : undefined;
}

/** Binds the PVCs in order, and stops at the first that cannot be bound on this node. */
export function bindPvcs(pvcs: readonly WaitingPvc[], node: Node, earlier: EarlierBindings): Binding[] {
  const bindings: Binding[] = [];
  for (const waiting of pvcs) {
    const binding = bind(waiting, node, earlier, bindings);
    if (binding === undefined) break;
    bindings.push(binding);
  }
  return bindings;
}
