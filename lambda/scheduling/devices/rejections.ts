import type { DeviceRequest } from '../../model/devices.js';
import { counted, finding, NOT_MODELLED, type Finding } from '../../model/finding.js';
import { isTolerated, type Failure } from './allocator.js';
import type { ClaimUse } from './catalog.js';
import type { DeviceClasses } from './classes.js';
import type { Allocation } from './device-state.js';
import type { Inventory } from './inventory.js';

/** The reasons that are given for a node which has devices of the class. */
export const DEVICE_SHORTFALLS = ['DeviceSelector', 'InsufficientDevices', 'DeviceTaint', 'DeviceConstraint'];
const NO_SUCH_DEVICES = 'NoDevicesOfClass';
const ADD_GROUP = 'or add a group whose nodes have such devices.';

function subjectOf({ name, resourceName }: ClaimUse, requestName: string): string {
  return resourceName === undefined
    ? `the request ${requestName} of the pod's claim ${name}`
    : `the request for ${name}`;
}

/** The first test that leaves the request too few devices. */
function shortfallOf(
  use: ClaimUse,
  request: DeviceRequest,
  { slots, poolProblem }: Inventory,
  classes: DeviceClasses,
): Finding {
  const { name, className, count, hasAdminAccess, selectors } = request;
  const wanted = `${subjectOf(use, name)} wants ${count === 'all' ? 'all devices' : counted(count, 'device')} of the class ${className}`;
  const lacks = (reason: string, why: string, remedy: string): Finding =>
    finding(reason, `${wanted}, and ${why}`, remedy);
  const ofClass = slots.filter(({ device }) => classes.isOfClass(className, device));
  if (ofClass.length === 0)
    return lacks(
      NO_SUCH_DEVICES,
      poolProblem ?? 'the node has none',
      `Check that the class's driver runs there, ${ADD_GROUP}`,
    );

  const selected = ofClass.filter(({ device }) => classes.selects(request, device) === true);
  const needed = count === 'all' ? Math.max(1, selected.length) : count;
  if (selected.length < Math.min(needed, ofClass.length)) {
    const why = `${String(selected.length)} of the node's ${String(ofClass.length)} meet ${selectors.join(' and ').slice(0, 200)}`;
    return lacks('DeviceSelector', why, `Change the selector, ${ADD_GROUP}`);
  }
  const free = selected.filter(({ usage }) => hasAdminAccess || usage.count === 0);
  if (free.length < needed) {
    const why = `the node has ${String(free.length)} free of ${String(selected.length)}`;
    return lacks('InsufficientDevices', why, 'Claim fewer devices, or add a group whose nodes have more.');
  }
  const tainted = free.filter((slot) => !isTolerated(request, slot));
  if (free.length - tainted.length < needed) {
    const keys = new Set(tainted.flatMap(({ device }) => device.taints ?? []).map(({ key }) => key));
    return lacks(
      'DeviceTaint',
      `the node's are tainted ${[...keys].join(', ')}`,
      'Tolerate the taint in the request, or lift it.',
    );
  }
  const attributes = use.spec.constraints.map(({ attribute }) => attribute).join(' and ');
  return attributes === ''
    ? lacks(
        'InsufficientDevices',
        "the pod's other requests leave too few",
        'Claim fewer devices, or add a group whose nodes have more.',
      )
    : lacks(
        'DeviceConstraint',
        `too few that the pod's other requests leave agree on ${attributes}`,
        `Drop the constraint, ${ADD_GROUP}`,
      );
}

/** `where` names the node, if that is not the one which was asked about. */
export function describeFailure(failure: Failure, inventory: Inventory, classes: DeviceClasses, where = ''): Finding {
  const { use, alternatives, kind, cause = '' } = failure;
  const subject = subjectOf(use, alternatives[0]?.name.split('/')[0] ?? '');
  if (kind === 'unmodelled')
    return finding(
      NOT_MODELLED,
      `for ${subject}, Ebbtide cannot judge ${cause}`,
      'Simplify the claim, or grow the group by hand.',
    );
  if (kind === 'error') {
    const message = `${subject} stops the scheduler with an error${where}, since ${cause}`;
    return finding(
      'DeviceAllocationError',
      message,
      'Correct the claim or the driver. Guard an attribute that some devices lack with has().',
    );
  }
  const shortfalls = alternatives.map((request) => shortfallOf(use, request, inventory, classes));
  const closest = shortfalls.find(({ reason }) => reason !== NO_SUCH_DEVICES) ?? shortfalls[0];
  return finding(
    closest?.reason ?? NO_SUCH_DEVICES,
    shortfalls.map(({ message }) => message).join('; '),
    closest?.remedy ?? '',
  );
}

export function describeAllocatedElsewhere({ shared, name }: ClaimUse, { nodeName = '' }: Allocation): Finding {
  // A name with # is that of a node that exists only in the plan.
  const where = /^[^#]/.test(nodeName) ? `the node ${nodeName}` : 'other nodes';
  return finding(
    'ResourceClaimAllocated',
    `the ResourceClaim ${shared?.name ?? name} is allocated on ${where}, and stays there while any pod uses it`,
    'Give each pod its own claim, from a ResourceClaimTemplate.',
  );
}
