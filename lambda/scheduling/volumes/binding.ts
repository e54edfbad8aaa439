import type { Node } from '../../model/node.js';
import { matchesNodeTerms, matchesSelector } from '../../model/selector-match.js';
import { type Claim, EBS_ZONE_LABEL, type StorageClass, type Volume } from '../../model/storage.js';
import type { WaitingClaim } from './catalog.js';

/** A waiting claim gets an existing volume, or else one that is provisioned for the node. */
export interface Binding {
  readonly claim: Claim;
  readonly nodeName: string;
  readonly volume: Volume | undefined;
}

/** The bindings that pods placed earlier have made. */
export interface EarlierBindings {
  bindingOf(claim: Claim): Binding | undefined;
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

function isReservedFor({ claimRef }: Volume, claim: Claim): boolean {
  return (
    claimRef?.name === claim.name && claimRef.namespace === claim.namespace && (claimRef.uid ?? claim.uid) === claim.uid
  );
}

function isOfKind(volume: Volume, claim: Claim): boolean {
  return (
    volume.bytes >= claim.bytes &&
    volume.isBlock === claim.isBlock &&
    volume.attributesClassName === claim.attributesClassName
  );
}

function isOnOffer(volume: Volume, claim: Claim): boolean {
  return (
    volume.isAvailable &&
    volume.claimRef === undefined &&
    isOfKind(volume, claim) &&
    claim.accessModes.every((mode) => volume.accessModes.includes(mode)) &&
    matchesSelector(claim.selector ?? [], volume.labels)
  );
}

function findVolume(
  { claim, unboundVolumes }: WaitingClaim,
  node: Node,
  isTaken: (volume: Volume) => boolean,
): Volume | undefined {
  const reserved = unboundVolumes.find((volume) => isReservedFor(volume, claim) && isOfKind(volume, claim));
  if (reserved !== undefined) return isReachable(reserved, node) ? reserved : undefined;
  return unboundVolumes.find((volume) => isOnOffer(volume, claim) && isReachable(volume, node) && !isTaken(volume));
}

function bind(
  waiting: WaitingClaim,
  node: Node,
  earlier: EarlierBindings,
  chosen: readonly Binding[],
): Binding | undefined {
  const { claim, storageClass } = waiting;
  const made = earlier.bindingOf(claim);
  if (made !== undefined) {
    return (made.volume ? isReachable(made.volume, node) : made.nodeName === node.name) ? made : undefined;
  }
  if ((claim.selectedNodeName ?? node.name) !== node.name) return undefined;
  const isTaken = (volume: Volume): boolean =>
    earlier.isTaken(volume) || chosen.some((other) => other.volume === volume);
  const volume = claim.selectedNodeName === undefined ? findVolume(waiting, node, isTaken) : undefined;
  return volume !== undefined || canProvision(storageClass, node) ? { claim, nodeName: node.name, volume } : undefined;
}

/** Binds the claims in order, and stops at the first that this node cannot serve. */
export function bindClaims(claims: readonly WaitingClaim[], node: Node, earlier: EarlierBindings): Binding[] {
  const bindings: Binding[] = [];
  for (const waiting of claims) {
    const binding = bind(waiting, node, earlier, bindings);
    if (binding === undefined) break;
    bindings.push(binding);
  }
  return bindings;
}
