import type { AutoScalingGroup } from '@aws-sdk/client-auto-scaling';
import type { _InstanceType, InstanceTypeInfo } from '@aws-sdk/client-ec2';
import type { AwsDocuments } from '../lambda/aws/convert/aws-documents.js';
import { PRICE_TAG } from '../lambda/model/well-known.js';

export const ZONES = ['us-east-1a', 'us-east-1b', 'us-east-1c'];
export const GPUS_PER_NODE = 8;

interface Place {
  readonly zone: string;
  readonly typeName: _InstanceType;
}

/** Groups at zero, of three sizes in turn, beside the nine that hold the nodes. */
export interface EmptyGroups {
  readonly count: number;
  readonly maxSize: number;
  /** Each labels its nodes `team` with its own number. */
  readonly areForTeams?: boolean;
}

const EMPTY_TYPE_NAMES: readonly _InstanceType[] = ['m5.xlarge', 'm5.2xlarge', 'm5.4xlarge'];
const DOLLARS_PER_VCPU_HOUR = 0.048;

/** The groups that hold the nodes: one for each instance type and zone. */
export type Fleet = readonly Place[];

function fleetOf(typeNames: readonly _InstanceType[]): Fleet {
  return typeNames.flatMap((typeName) => ZONES.map((zone): Place => ({ zone, typeName })));
}

export const GENERAL_FLEET = fleetOf(['m5.2xlarge', 'm6i.2xlarge', 'm7i.2xlarge']);
export const GPU_FLEET = fleetOf(['p5.48xlarge', 'p4d.24xlarge', 'g5.48xlarge']);

/** Nodes are dealt to the groups in turn. */
export function placeOf(nodeIndex: number, fleet: Fleet): Place {
  const place = fleet[nodeIndex % fleet.length];
  if (!place) throw new RangeError(`${String(nodeIndex)} is no node index.`);
  return place;
}

export function instanceIdOf(nodeIndex: number): string {
  return `i-${nodeIndex.toString(16).padStart(17, '0')}`;
}

function templateOf(typeName: string): { LaunchTemplateId: string; LaunchTemplateName: string } {
  return { LaunchTemplateId: `lt-${typeName}`, LaunchTemplateName: typeName };
}

function groupAt(place: Place, clusterName: string, members: readonly number[], maxSize: number): AutoScalingGroup {
  const { zone, typeName } = place;
  const LaunchTemplate = { ...templateOf(typeName), Version: '1' };
  return {
    AutoScalingGroupName: `${typeName}-${zone}`,
    MinSize: 0,
    MaxSize: maxSize,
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

export function vcpusOf(typeName: _InstanceType): number {
  return 4 * Number(/\.(\d+)xlarge$/.exec(typeName)?.[1] ?? 1);
}

function emptyGroupsOf({ count, maxSize, areForTeams }: EmptyGroups, clusterName: string): AutoScalingGroup[] {
  const fleet = fleetOf(EMPTY_TYPE_NAMES);
  return Array.from({ length: count }, (_, index) => {
    const place = placeOf(index, fleet);
    const group = groupAt(place, clusterName, [], maxSize);
    // No two neighbours cost the same, so that `price` has something to choose.
    const dollarsPerHour = vcpusOf(place.typeName) * DOLLARS_PER_VCPU_HOUR * (1 + (index % 11) / 100);
    const team = { Key: 'k8s.io/cluster-autoscaler/node-template/label/team', Value: String(index) };
    const Tags = [
      ...(group.Tags ?? []),
      { Key: PRICE_TAG, Value: dollarsPerHour.toFixed(4) },
      ...(areForTeams ? [team] : []),
    ];
    return { ...group, AutoScalingGroupName: `empty-${String(index)}`, Tags };
  });
}

function describeType(InstanceType: _InstanceType): InstanceTypeInfo {
  const hasGpus = GPU_FLEET.some(({ typeName }) => typeName === InstanceType);
  return {
    InstanceType,
    VCpuInfo: { DefaultVCpus: vcpusOf(InstanceType) },
    MemoryInfo: { SizeInMiB: 4096 * vcpusOf(InstanceType) },
    ProcessorInfo: { SupportedArchitectures: ['x86_64'] },
    NetworkInfo: { MaximumNetworkInterfaces: 4, Ipv4AddressesPerInterface: 15 },
    ...(hasGpus && { GpuInfo: { Gpus: [{ Manufacturer: 'NVIDIA', Count: GPUS_PER_NODE }] } }),
  };
}

export function accountDocuments(
  clusterName: string,
  nodeIndexes: readonly number[],
  fleet: Fleet,
  emptyGroups?: EmptyGroups,
): AwsDocuments {
  const typeNames = [...new Set([...fleet.map(({ typeName }) => typeName), ...(emptyGroups ? EMPTY_TYPE_NAMES : [])])];
  const membersAt = (place: Place): number[] => nodeIndexes.filter((index) => placeOf(index, fleet) === place);
  return {
    AutoScalingGroups: [
      ...(nodeIndexes.length > 0 ? fleet : []).map((place) =>
        groupAt(place, clusterName, membersAt(place), 2 * nodeIndexes.length),
      ),
      ...(emptyGroups ? emptyGroupsOf(emptyGroups, clusterName) : []),
    ],
    LaunchTemplateVersions: typeNames.map((InstanceType) => ({
      ...templateOf(InstanceType),
      VersionNumber: 1,
      DefaultVersion: true,
      LaunchTemplateData: { InstanceType },
    })),
    InstanceTypes: typeNames.map(describeType),
  };
}
