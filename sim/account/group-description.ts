import type { AutoScalingGroup, Instance, LaunchTemplateSpecification } from '@aws-sdk/client-auto-scaling';
import { groupArn } from './events.js';
import { currentVersion } from './launching.js';
import type { SimGroup, SimInstance } from './types.js';

export function configurationName(group: SimGroup, version: number): string {
  return `${group.name}-v${String(version)}`;
}

function templateOf(group: SimGroup, version: string): LaunchTemplateSpecification {
  return { LaunchTemplateId: group.templateId, LaunchTemplateName: group.name, Version: version };
}

export function describeInstance(group: SimGroup, instance: SimInstance): Instance {
  return {
    InstanceId: instance.id,
    InstanceType: instance.type.name,
    AvailabilityZone: instance.zone,
    LifecycleState: instance.staleLifecycleState ?? instance.lifecycleState,
    HealthStatus: instance.unhealthyAtMs === undefined ? 'Healthy' : 'Unhealthy',
    ProtectedFromScaleIn: instance.isProtected,
    WeightedCapacity: group.spec.overrides?.[0]?.weight === undefined ? undefined : String(instance.weight),
    ...(group.spec.usesLaunchConfiguration
      ? { LaunchConfigurationName: configurationName(group, instance.templateVersion) }
      : { LaunchTemplate: templateOf(group, String(instance.templateVersion)) }),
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
        Overrides: overrides.map(({ instanceType, weight }) => ({
          InstanceType: instanceType,
          WeightedCapacity: weight?.toString(),
        })),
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
    CapacityRebalance: group.hasCapacityRebalancing,
    DefaultCooldown: 300,
    AvailabilityZones: [...group.zones],
    HealthCheckType: 'EC2',
    CreatedTime: new Date(0),
    Instances: group.instances.map((instance) => describeInstance(group, instance)),
    SuspendedProcesses: [...group.suspendedProcesses].map((ProcessName) => ({ ProcessName })),
    Tags: Object.entries(group.tags).map(([Key, Value]) => ({ Key, Value, ResourceId: group.name })),
    WarmPoolConfiguration: group.warmPool.length > 0 ? { PoolState: 'Stopped' } : undefined,
    ...describeLaunchSource(group),
  };
}
