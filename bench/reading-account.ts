import type { SetDesiredCapacityType } from '@aws-sdk/client-auto-scaling';
import type { DescribeLaunchTemplateVersionsRequest } from '@aws-sdk/client-ec2';
import type { AwsDocuments } from '../lambda/aws/convert/aws-documents.js';
import { serveAws } from '../sim/lab/aws/endpoint.js';
import type { LoopbackServer } from '../sim/lab/loopback.js';

/** An account that holds the workload's groups, takes new sizes and launches nothing. Its other lists are empty. */
export function serveAccount(documents: AwsDocuments, kubeconfig: string): Promise<LoopbackServer> {
  const groups = structuredClone(documents.AutoScalingGroups ?? []);
  const named = (names?: readonly (string | undefined)[]): typeof groups =>
    groups.filter((group) => names?.includes(group.AutoScalingGroupName) ?? true);
  const answers: Readonly<Record<string, (input: never) => object>> = {
    GetSecretValue: () => ({ SecretString: kubeconfig }),
    DescribeInstanceTypes: () => ({ InstanceTypes: documents.InstanceTypes }),
    DescribeAutoScalingGroups: (input: { AutoScalingGroupNames?: string[] }) => ({
      AutoScalingGroups: named(input.AutoScalingGroupNames),
    }),
    DescribeLaunchTemplateVersions: ({ LaunchTemplateId: id }: DescribeLaunchTemplateVersionsRequest) => ({
      LaunchTemplateVersions: documents.LaunchTemplateVersions?.filter((version) => version.LaunchTemplateId === id),
    }),
    SetDesiredCapacity: ({ AutoScalingGroupName, DesiredCapacity }: SetDesiredCapacityType) => {
      for (const group of named([AutoScalingGroupName])) group.DesiredCapacity = DesiredCapacity;
      return {};
    },
  };
  return serveAws(({ operation, input }) => answers[operation]?.(input as never) ?? {});
}
