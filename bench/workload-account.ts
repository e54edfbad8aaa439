import type { AutoScalingGroup } from '@aws-sdk/client-auto-scaling';
import type { _InstanceType, InstanceTypeInfo } from '@aws-sdk/client-ec2';
import type { AwsDocuments } from '../lambda/aws/convert/aws-documents.js';

export const ZONES = ['us-east-1a', 'us-east-1b', 'us-east-1c'];
const TYPE_NAMES: readonly _InstanceType[] = ['m5.2xlarge', 'm6i.2xlarge', 'm7i.2xlarge'];

interface Place {
  readonly zone: string;
  readonly typeName: _InstanceType;
}

const PLACES = TYPE_NAMES.flatMap((typeName) => ZONES.map((zone): Place => ({ zone, typeName })));

/** Nodes are dealt to the groups in turn. */
export function placeOf(nodeIndex: number): Place {
  const place = PLACES[nodeIndex % PLACES.length];
  if (!place) throw new RangeError(`${String(nodeIndex)} is no node index.`);
  return place;
}

export function instanceIdOf(nodeIndex: number): string {
  return `i-${nodeIndex.toString(16).padStart(17, '0')}`;
}

function templateOf(typeName: string): { LaunchTemplateId: string; LaunchTemplateName: string } {
  return { LaunchTemplateId: `lt-${typeName}`, LaunchTemplateName: typeName };
}

function groupAt(place: Place, clusterName: string, nodeIndexes: readonly number[]): AutoScalingGroup {
  const { zone, typeName } = place;
  const members = nodeIndexes.filter((index) => placeOf(index) === place);
  const LaunchTemplate = { ...templateOf(typeName), Version: '1' };
  return {
    AutoScalingGroupName: `${typeName}-${zone}`,
    MinSize: 0,
    MaxSize: 2 * nodeIndexes.length,
    DesiredCapacity: members.length,
    DefaultCooldown: 300,
    HealthCheckType: 'EC2',
    CreatedTime: new Date(0),
    AvailabilityZones: [zone],
    LaunchTemplate,
    Tags: ['enabled', clusterName].map((suffix) => ({ Key: `k8s.io/cluster-autoscaler/${suffix}`, Value: 'true' })),
    Instances: members.map((index) => ({
      InstanceId: instanceIdOf(index),
      InstanceType: typeName,
      AvailabilityZone: zone,
      LifecycleState: 'InService',
      HealthStatus: 'Healthy',
      ProtectedFromScaleIn: false,
      LaunchTemplate,
    })),
  };
}

function describeType(InstanceType: _InstanceType): InstanceTypeInfo {
  return {
    InstanceType,
    VCpuInfo: { DefaultVCpus: 8 },
    MemoryInfo: { SizeInMiB: 32_768 },
    ProcessorInfo: { SupportedArchitectures: ['x86_64'] },
    NetworkInfo: { MaximumNetworkInterfaces: 4, Ipv4AddressesPerInterface: 15 },
  };
}

export function accountDocuments(clusterName: string, nodeIndexes: readonly number[]): AwsDocuments {
  return {
    AutoScalingGroups: PLACES.map((place) => groupAt(place, clusterName, nodeIndexes)),
    LaunchTemplateVersions: TYPE_NAMES.map((InstanceType) => ({
      ...templateOf(InstanceType),
      VersionNumber: 1,
      DefaultVersion: true,
      LaunchTemplateData: { InstanceType },
    })),
    InstanceTypes: TYPE_NAMES.map(describeType),
  };
}
