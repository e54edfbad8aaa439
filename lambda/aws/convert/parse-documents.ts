import * as z from 'zod';
import { toDotPath } from 'zod/v4/core';
import type { AwsDocuments } from './aws-documents.js';
import { TAINT_EFFECTS } from './managed.js';
import { parseProduct } from './prices.js';

const name = z.string().min(1);
const count = z.int().nonnegative();
const text = z.string().optional();
const time = z.union([z.string(), z.number(), z.date()]).refine((at) => !Number.isNaN(+new Date(at)), 'Invalid time');
const weight = z.coerce.number().positive().optional();
const lifecycleState = z.string().regex(/^[A-Z][a-z]\w+(:[A-Z]\w+)*$/, 'Not a lifecycle state, such as InService');

function listOf<Shape extends z.ZodRawShape>(shape: Shape): z.ZodType {
  return z.array(z.object(shape)).optional();
}

function isProduct(json: string): boolean {
  try {
    parseProduct(json);
    return true;
  } catch {
    return false;
  }
}

const template = z.object({ LaunchTemplateId: text, LaunchTemplateName: text, Version: text }).optional();
const disks = listOf({ DeviceName: text, Ebs: z.object({ VolumeSize: count.optional() }).optional() });
const overrides = listOf({ InstanceType: text, WeightedCapacity: weight, LaunchTemplateSpecification: template });
const distribution = z
  .object({ OnDemandBaseCapacity: count.optional(), OnDemandPercentageAboveBaseCapacity: count.optional() })
  .optional();

/** Checks only the fields in which a wrong value would cause a wrong plan or a crash. */
const SHAPE = {
  AutoScalingGroups: listOf({
    AutoScalingGroupName: name,
    MinSize: count,
    MaxSize: count,
    DesiredCapacity: count,
    AvailabilityZones: z.array(name).optional(),
    LaunchTemplate: template,
    MixedInstancesPolicy: z
      .object({ LaunchTemplate: z.object({ Overrides: overrides }).optional(), InstancesDistribution: distribution })
      .optional(),
    Instances: listOf({
      InstanceId: name,
      LifecycleState: lifecycleState,
      WeightedCapacity: weight,
      LaunchTemplate: template,
    }),
    SuspendedProcesses: listOf({ ProcessName: name }),
    Tags: listOf({ Key: name, Value: text }),
  }),
  LaunchConfigurations: listOf({ LaunchConfigurationName: name, BlockDeviceMappings: disks }),
  Activities: listOf({ AutoScalingGroupName: name, StartTime: time, StatusCode: name, Description: text }),
  InstanceRefreshes: listOf({ AutoScalingGroupName: name, Status: name }),
  LaunchTemplateVersions: listOf({
    VersionNumber: count,
    LaunchTemplateData: z.object({ InstanceType: text, BlockDeviceMappings: disks }).optional(),
  }),
  InstanceTypes: listOf({
    InstanceType: name,
    VCpuInfo: z.object({ DefaultVCpus: count }).optional(),
    MemoryInfo: z.object({ SizeInMiB: count }).optional(),
  }),
  MatchedInstanceTypes: listOf({ AutoScalingGroupName: name, Index: count, Names: z.array(name) }),
  Reservations: listOf({ Instances: listOf({ InstanceId: name, InstanceLifecycle: text }) }),
  Images: listOf({ ImageId: name, BlockDeviceMappings: disks }),
  SpotPriceHistory: listOf({ InstanceType: name, SpotPrice: z.coerce.number(), Timestamp: time.optional() }),
  PriceList: z.array(z.string().refine(isProduct, 'Not a product as JSON')).optional(),
  nodegroup: listOf({ nodegroupName: name, taints: listOf({ key: name, effect: z.enum(Object.keys(TAINT_EFFECTS)) }) }),
} satisfies Record<keyof AwsDocuments, z.ZodType>;

const SCHEMA = z.object(SHAPE);

export function isAwsDocument(value: unknown): boolean {
  return typeof value === 'object' && value !== null && Object.keys(SHAPE).some((key) => key in value);
}

/** Takes what one `aws` command printed. The error names the first field that is wrong. */
export function parseAwsDocument(value: unknown): AwsDocuments {
  const known = Object.entries(value ?? {}).filter(([key]) => Object.hasOwn(SHAPE, key));
  const document: Record<string, unknown> = Object.fromEntries(known);
  if (document.nodegroup !== undefined) document.nodegroup = [document.nodegroup].flat();
  const [issue] = SCHEMA.safeParse(document).error?.issues ?? [];
  if (issue) throw new Error(`${toDotPath(issue.path)}: ${issue.message}`);
  return document;
}
