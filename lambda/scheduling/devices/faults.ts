import type { DeviceClass, DeviceRequest, ResourceClaimTemplate } from '../../model/devices.js';
import { finding, type Finding } from '../../model/finding.js';
import { SET_ASIDE } from '../../model/set-aside.js';

// The problems for which the scheduler rejects a pod with claims before it looks at any node.

const CLAIM_FAULTS = {
  missing: finding('ResourceClaimMissing', 'was not found', 'Create the claim, or correct its name in the pod.'),
  deleting: finding('ResourceClaimDeleting', 'is being deleted', 'Recreate the claim once it is gone.'),
  foreign: finding(
    'ResourceClaimNotOwned',
    'was not generated for this pod',
    'Delete the pod, so that its successor gets its own.',
  ),
  full: finding('ResourceClaimFull', 'has as many consumers as it may', 'Share the claim among fewer pods.'),
  'set-aside': finding(SET_ASIDE, 'is set aside', 'Correct the object that the notice names.'),
};

function about(subject: string, { reason, message, remedy }: Finding): Finding {
  return finding(reason, `${subject} ${message}`, remedy);
}

export function claimFault(fault: keyof typeof CLAIM_FAULTS, claimKey: string): Finding {
  return about(`the ResourceClaim ${claimKey}`, CLAIM_FAULTS[fault]);
}

/** `found` is the template, if it exists but is set aside. */
export function templateFault(templateKey: string, found: ResourceClaimTemplate | undefined): Finding {
  const missing = finding(
    'ResourceClaimMissing',
    'was not found',
    'Create the template, or correct its name in the pod.',
  );
  return about(`the ResourceClaimTemplate ${templateKey}`, found ? CLAIM_FAULTS['set-aside'] : missing);
}

export function classFault({ name, className }: DeviceRequest, found: DeviceClass | undefined): Finding {
  const missing = finding(
    'DeviceClassMissing',
    'was not found',
    "Install the class's driver, or correct its name in the claim.",
  );
  return about(`the DeviceClass ${className} of the request ${name}`, found ? CLAIM_FAULTS['set-aside'] : missing);
}
