import type { AutoScalingGroup, Instance as ApiInstance } from '@aws-sdk/client-auto-scaling';
import type { GroupState } from '../../model/group.js';
import type { Labels } from '../../model/selector.js';
import { onDemandBaseUnitsOf } from './purchase-options.js';

/** What a group's own description does not say of its instances. */
interface InstanceFacts {
  readonly isOutdated?: (instance: ApiInstance) => boolean;
  readonly isOnDemandById?: ReadonlyMap<string, boolean>;
}

export function tagsOf(group: AutoScalingGroup): Labels {
  return Object.fromEntries((group.Tags ?? []).map(({ Key = '', Value = '' }) => [Key, Value]));
}

function weightOf(instance: ApiInstance, group: AutoScalingGroup): number {
  const overrides = group.MixedInstancesPolicy?.LaunchTemplate?.Overrides;
  const override = overrides?.find(({ InstanceType }) => InstanceType === instance.InstanceType);
  return Number(instance.WeightedCapacity ?? override?.WeightedCapacity ?? 1);
}

export function groupStateOf(group: AutoScalingGroup, { isOutdated, isOnDemandById }: InstanceFacts = {}): GroupState {
  const onDemandBaseUnits = onDemandBaseUnitsOf(group);
  return {
    name: group.AutoScalingGroupName ?? '',
    minSize: group.MinSize ?? 0,
    maxSize: group.MaxSize ?? 0,
    desiredCapacity: group.DesiredCapacity ?? 0,
    zones: group.AvailabilityZones ?? [],
    tags: tagsOf(group),
    suspendedProcesses: (group.SuspendedProcesses ?? []).flatMap(({ ProcessName }) => ProcessName ?? []),
    hasWarmPool: group.WarmPoolConfiguration !== undefined,
    ...(group.CapacityRebalance === true && { hasCapacityRebalancing: true }),
    onDemandBaseUnits,
    instances: (group.Instances ?? []).map((instance) => ({
      id: instance.InstanceId ?? '',
      zone: instance.AvailabilityZone ?? '',
      typeName: instance.InstanceType ?? '',
      lifecycleState: instance.LifecycleState ?? '',
      weight: weightOf(instance, group),
      isProtected: instance.ProtectedFromScaleIn ?? false,
      isOutdated: isOutdated?.(instance) ?? false,
      isOnDemand: onDemandBaseUnits === undefined ? undefined : isOnDemandById?.get(instance.InstanceId ?? ''),
    })),
  };
}
