import type {
  AutoScalingGroup,
  Instance,
  LaunchTemplateOverrides,
  LaunchTemplateSpecification,
} from '@aws-sdk/client-auto-scaling';
import { groupArn } from './events.js';
import { currentVersion } from './launching.js';
import { isListedInPool } from './state.js';
import type { GroupSpec, SimGroup, SimInstance } from './types.js';

export function configurationName(group: SimGroup, version: number): string {
  return `${group.name}-v${String(version)}`;
}

function templateOf(group: SimGroup, version: string): LaunchTemplateSpecification {
  return { LaunchTemplateId: group.templateId, LaunchTemplateName: group.name, Version: version };
}

export function describeInstance(group: SimGroup, instance: SimInstance): Instance {
  const showsWeights = !group.spec.capacityType && group.spec.overrides?.[0]?.weight !== undefined;
  return {
    InstanceId: instance.id,
    InstanceType: instance.type.name,
    AvailabilityZone: instance.zone,
    LifecycleState: instance.staleLifecycleState ?? instance.lifecycleState,
    HealthStatus: instance.unhealthyAtMs === undefined ? 'Healthy' : 'Unhealthy',
    ProtectedFromScaleIn: instance.isProtected,
    WeightedCapacity: showsWeights ? String(instance.weight) : undefined,
    ...(group.spec.usesLaunchConfiguration
      ? { LaunchConfigurationName: configurationName(group, instance.templateVersion) }
      : { LaunchTemplate: templateOf(group, String(instance.templateVersion)) }),
  };
}

function describeOverrides({ overrides = [], capacityType }: GroupSpec): LaunchTemplateOverrides[] {
  if (!capacityType)
    return overrides.map((each) => ({ InstanceType: each.instanceType, WeightedCapacity: each.weight?.toString() }));
  const AllowedInstanceTypes = overrides.map(({ instanceType }) => instanceType);
  return [{ InstanceRequirements: { VCpuCount: { Min: 0 }, MemoryMiB: { Min: 0 }, AllowedInstanceTypes } }];
}

function describeWarmPool({ spec, warmPool, instances }: SimGroup): Partial<AutoScalingGroup> {
  if (!spec.reusesInstances && warmPool.length === 0) return {};
  return {
    WarmPoolConfiguration: {
      PoolState: 'Stopped',
      InstanceReusePolicy: { ReuseOnScaleIn: spec.reusesInstances ?? false },
    },
    WarmPoolSize: warmPool.length + instances.filter(isListedInPool).length,
  };
}

function describeLaunchSource(group: SimGroup): Partial<AutoScalingGroup> {
  const { overrides, isSpot, onDemandBaseUnits = 0, templateVersion = '$Latest', usesLaunchConfiguration } = group.spec;
  if (usesLaunchConfiguration)
    return { LaunchConfigurationName: configurationName(group, currentVersion(group).number) };
  if (!overrides) return { LaunchTemplate: templateOf(group, templateVersion) };
  return {
    MixedInstancesPolicy: {
      LaunchTemplate: {
        LaunchTemplateSpecification: templateOf(group, templateVersion),
        Overrides: describeOverrides(group.spec),
      },
      InstancesDistribution: {
        OnDemandBaseCapacity: onDemandBaseUnits,
        OnDemandPercentageAboveBaseCapacity: isSpot ? 0 : 100,
      },
    },
  };
}

export function describeGroup(group: SimGroup): AutoScalingGroup {
  return {
    AutoScalingGroupName: group.name,
    AutoScalingGroupARN: groupArn(group),
    MinSize: group.minSize,
    MaxSize: group.maxSize,
    DesiredCapacity: group.desiredCapacity,
    DesiredCapacityType: group.spec.capacityType,
    CapacityRebalance: group.hasCapacityRebalancing,
    DefaultCooldown: 300,
    AvailabilityZones: [...group.zones],
    HealthCheckType: 'EC2',
    CreatedTime: new Date(0),
    Instances: group.instances
      .filter((instance) => !isListedInPool(instance))
      .map((instance) => describeInstance(group, instance)),
    SuspendedProcesses: [...group.suspendedProcesses].map((ProcessName) => ({ ProcessName })),
    Tags: Object.entries(group.tags).map(([Key, Value]) => ({ Key, Value, ResourceId: group.name })),
    ...describeWarmPool(group),
    ...describeLaunchSource(group),
  };
}
