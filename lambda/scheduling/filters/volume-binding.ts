import type { Node } from '../../model/node.js';
import { podKey } from '../../model/pod.js';
import { bindClaims, type EarlierBindings, hasProvisioner } from '../volumes/binding.js';
import type { PodVolumes, WaitingClaim } from '../volumes/catalog.js';
import type { Filter, Rejection } from './filter.js';
import { describeTerms } from './wording.js';

export function findUnbindableClaim(
  { waiting }: PodVolumes,
  node: Node,
  earlier: EarlierBindings,
): WaitingClaim | undefined {
  return waiting.length === 0 ? undefined : waiting[bindClaims(waiting, node, earlier).length];
}

function rejection(message: string, remedy: string): Rejection {
  return { reason: 'VolumeBinding', message, remedy };
}

export const volumeBinding: Filter<WaitingClaim> = {
  find: ({ volumes, storage }, node) => findUnbindableClaim(volumes, node, storage),
  describe: ({ claim, storageClass }, { storage }, { node }) => {
    const chosenNode = claim.selectedNodeName ?? storage.bindingOf(claim)?.nodeName ?? node.name;
    if (chosenNode !== node.name) {
      return rejection(
        `the claim ${podKey(claim)} is getting its volume on the node ${chosenNode}`,
        'Wait for the volume; if it never comes, check its provisioner.',
      );
    }
    if (!hasProvisioner(storageClass)) {
      return rejection(
        `the node has no free volume for the claim ${podKey(claim)}, and the class ${storageClass.name} provisions none`,
        'Create a matching PersistentVolume.',
      );
    }
    return rejection(
      `the class ${storageClass.name} of the claim ${podKey(claim)} provisions only for ` +
        describeTerms(storageClass.allowedTopologies),
      "Add a group there, or widen the class's allowedTopologies.",
    );
  },
};
