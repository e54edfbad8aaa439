import type * as AutoScaling from '@aws-sdk/client-auto-scaling';
import type { Image, InstanceTypeInfo, LaunchTemplateVersion, Reservation, SpotPrice } from '@aws-sdk/client-ec2';
import type { Nodegroup } from '@aws-sdk/client-eks';

/** The instance types that AWS matched to one set of a group's instance requirements. */
interface MatchedInstanceTypes {
  readonly AutoScalingGroupName: string;
  /** The position of the override that holds the requirements; 0 for a template's own. */
  readonly Index: number;
  readonly Names: readonly string[];
}

/** The replies of AWS's describe calls, merged. In files, times are strings where the SDK has dates. */
export interface AwsDocuments {
  readonly AutoScalingGroups?: readonly AutoScaling.AutoScalingGroup[];
  readonly LaunchConfigurations?: readonly Partial<AutoScaling.LaunchConfiguration>[];
  readonly Activities?: readonly AutoScaling.Activity[];
  readonly InstanceRefreshes?: readonly AutoScaling.InstanceRefresh[];
  readonly LaunchTemplateVersions?: readonly LaunchTemplateVersion[];
  readonly InstanceTypes?: readonly InstanceTypeInfo[];
  readonly MatchedInstanceTypes?: readonly MatchedInstanceTypes[];
  readonly Reservations?: readonly Reservation[];
  readonly Images?: readonly Image[];
  readonly SpotPriceHistory?: readonly SpotPrice[];
  /** Each product is a JSON text. */
  readonly PriceList?: readonly string[];
  readonly nodegroup?: readonly Nodegroup[];
}

export function mergeAwsDocuments(documents: readonly AwsDocuments[]): AwsDocuments {
  const merged: Record<string, unknown[]> = {};
  for (const document of documents) {
    for (const [key, entries] of Object.entries(document) as [string, readonly unknown[] | undefined][]) {
      for (const entry of entries ?? []) (merged[key] ??= []).push(entry);
    }
  }
  return merged;
}

/** Version 1 of the AWS CLI prints some times as seconds since the epoch. */
export function timeMsOf(time: Date | string | number | undefined): number {
  return typeof time === 'number' ? time * 1000 : new Date(time ?? 0).getTime();
}
