import type { AutoScalingGroup } from '@aws-sdk/client-auto-scaling';
import type { AwsDocuments } from './aws-documents.js';

/** Returns undefined unless the group has an on-demand base and launches some spot above it. */
export function onDemandBaseUnitsOf(group: AutoScalingGroup): number | undefined {
  const { OnDemandBaseCapacity: baseUnits = 0, OnDemandPercentageAboveBaseCapacity: onDemandPercentage = 100 } =
    group.MixedInstancesPolicy?.InstancesDistribution ?? {};
  return baseUnits > 0 && onDemandPercentage < 100 ? baseUnits : undefined;
}

/** EC2 gives an on-demand instance no `InstanceLifecycle`. */
export function isOnDemandByIdFrom({ Reservations = [] }: AwsDocuments): ReadonlyMap<string, boolean> {
  const instances = Reservations.flatMap(({ Instances = [] }) => Instances);
  return new Map(instances.map(({ InstanceId = '', InstanceLifecycle }) => [InstanceId, InstanceLifecycle !== 'spot']));
}
