import { SET_ASIDE } from '../../model/set-aside.js';
import type { PvcFault, PodVolumes } from '../volumes/catalog.js';
import type { StaticFilter, Rejection } from './filter.js';

const FAULTS: Readonly<Record<PvcFault, Rejection>> = {
  missing: {
    reason: 'ClaimMissing',
    message: 'was not found',
    remedy: 'Create the claim, or correct its name in the pod.',
  },
  lost: { reason: 'ClaimLost', message: 'has lost its volume', remedy: 'Restore the volume, or recreate the claim.' },
  deleting: { reason: 'ClaimDeleting', message: 'is being deleted', remedy: 'Recreate the claim once it is gone.' },
  foreign: {
    reason: 'ClaimNotOwned',
    message: "was not made for this pod's ephemeral volume",
    remedy: 'Delete that claim, or rename the volume.',
  },
  unbound: {
    reason: 'ClaimUnbound',
    message: 'must be bound before the pod can be scheduled',
    remedy: 'Check that its storage class exists and its provisioner runs, or use a WaitForFirstConsumer class.',
  },
  'volume-missing': {
    reason: 'VolumeMissing',
    message: 'is bound to a volume that was not found',
    remedy: 'Restore the PersistentVolume, or recreate the claim.',
  },
  'set-aside': {
    reason: SET_ASIDE,
    message: 'is set aside, or its volume or storage class is',
    remedy: 'Correct the object that the notice names.',
  },
};

/** The PVC problems for which the scheduler's volume plugins reject a pod before they look at any node. */
export const unusablePvcs: StaticFilter<PodVolumes['faults'][number]> = {
  isForVolumes: true,
  reads: [],
  find: ({ volumes }) => volumes.faults.at(0),
  describe: ({ pvcName, fault }, { pod }) => ({
    ...FAULTS[fault],
    message: `the claim ${pod.namespace}/${pvcName} ${FAULTS[fault].message}`,
  }),
};
