import { podKey } from '../../model/pod.js';
import { bindPvcs, hasProvisioner } from '../volumes/binding.js';
import type { WaitingPvc } from '../volumes/catalog.js';
import type { StaticFilter, Rejection } from './filter.js';
import { describeTerms } from './wording.js';

function rejection(message: string, remedy: string): Rejection {
  return { reason: 'VolumeBinding', message, remedy };
}

export const volumeBinding: StaticFilter<WaitingPvc> = {
  isForVolumes: true,
  reads: [],
  find: ({ volumes: { waiting }, storage }, node) =>
    waiting.length === 0 ? undefined : waiting[bindPvcs(waiting, node, storage).length],
  describe: ({ pvc, storageClass }, { storage }, { node }) => {
    const chosenNode = pvc.selectedNodeName ?? storage.bindingOf(pvc)?.nodeName ?? node.name;
    if (chosenNode !== node.name) {
      return rejection(
        `the claim ${podKey(pvc)} is getting its volume on the node ${chosenNode}`,
        'Wait for the volume; if it never comes, check its provisioner.',
      );
    }
    if (!hasProvisioner(storageClass)) {
      return rejection(
        `the node has no free volume for the claim ${podKey(pvc)}, and the class ${storageClass.name} provisions none`,
        'Create a matching PersistentVolume.',
      );
    }
    return rejection(
      `the class ${storageClass.name} of the claim ${podKey(pvc)} provisions only for ` +
        describeTerms(storageClass.allowedTopologies),
      "Add a group there, or widen the class's allowedTopologies.",
    );
  },
};
