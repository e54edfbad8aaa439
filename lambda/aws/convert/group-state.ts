import type { AutoScalingGroup, Instance as ApiInstance } from '@aws-sdk/client-auto-scaling';
import type { InstanceTypeInfo } from '@aws-sdk/client-ec2';
import { sumBy } from '../../model/collections.js';
import type { GroupState } from '../../model/group.js';
import type { Labels } from '../../model/selector.js';
import { onDemandBaseUnitsOf } from './purchase-options.js';
import { weightOf } from './weights.js';

/** What a group's own description does not say of its instances. */
interface InstanceFacts {
  /** Those that `typeNamesToWeigh` names are enough. */
  readonly types: readonly InstanceTypeInfo[];
  readonly isOutdated?: (instance: ApiInstance) => boolean;
  readonly isOnDemandById?: ReadonlyMap<string, boolean>;
}

export function tagsOf(group: AutoScalingGroup): Labels {
  return Object.fromEntries((group.Tags ?? []).map(({ Key = '', Value = '' }) => [Key, Value]));
}

function isInWarmPool({ LifecycleState }: ApiInstance): boolean {
  return LifecycleState?.startsWith('Warmed') === true;
}

/** A group does not list its warm pool. This adds those of `others` that are in it. */
export function withWarmInstances(group: AutoScalingGroup, others: readonly ApiInstance[]): AutoScalingGroup {
  const { Instances = [] } = group;
  const listed = new Set(Instances.map(({ InstanceId }) => InstanceId));
  const warm = others.filter((each) => isInWarmPool(each) && !listed.has(each.InstanceId));
  return { ...group, Instances: [...Instances, ...warm] };
}

export function groupStateOf(
  group: AutoScalingGroup,
  { types, isOutdated, isOnDemandById }: InstanceFacts,
): GroupState {
  const { Instances = [], DesiredCapacity = 0, WarmPoolConfiguration, WarmPoolSize = Infinity } = group;
  const onDemandBaseUnits = onDemandBaseUnitsOf(group);
  const weights = Instances.map((instance) => weightOf(instance, group, types));
  // Too small a guess would show running capacity as unmet, and pods would wait for nodes that never come.
  const unweighedUnits = DesiredCapacity - sumBy(weights, (weight) => weight ?? 0);
  const guessedWeight = Math.max(
    1,
    Math.ceil(unweighedUnits / weights.filter((weight) => weight === undefined).length),
  );
  return {
    name: group.AutoScalingGroupName ?? '',
    minSize: group.MinSize ?? 0,
    maxSize: group.MaxSize ?? 0,
    desiredCapacity: DesiredCapacity,
    zones: group.AvailabilityZones ?? [],
    tags: tagsOf(group),
    suspendedProcesses: (group.SuspendedProcesses ?? []).flatMap(({ ProcessName }) => ProcessName ?? []),
    hasWarmPool: WarmPoolConfiguration !== undefined,
    ...(Instances.filter(isInWarmPool).length >= WarmPoolSize && { isWarmPoolListed: true }),
    ...(WarmPoolConfiguration?.InstanceReusePolicy?.ReuseOnScaleIn === true && { reusesInstances: true }),
    ...(weights.includes(undefined) && { hasUnknownWeights: true }),
    ...(group.CapacityRebalance === true && { hasCapacityRebalancing: true }),
    onDemandBaseUnits,
    instances: Instances.map((instance, index) => ({
      id: instance.InstanceId ?? '',
      zone: instance.AvailabilityZone ?? '',
      typeName: instance.InstanceType ?? '',
      lifecycleState: instance.LifecycleState ?? '',
      weight: weights[index] ?? guessedWeight,
      isProtected: instance.ProtectedFromScaleIn ?? false,
      isOutdated: isOutdated?.(instance) ?? false,
      isOnDemand: onDemandBaseUnits === undefined ? undefined : isOnDemandById?.get(instance.InstanceId ?? ''),
    })),
  };
}
