import type { Role } from '../aws/cloud.js';
import type { Statement } from '../aws/policy.js';
import type { Resources } from './template.js';

interface Policy {
  readonly Roles: readonly string[];
  readonly PolicyDocument: { readonly Statement: readonly Statement[] };
}

interface AccessEntry {
  readonly PrincipalArn: string;
  readonly KubernetesGroups: readonly string[];
}

/** All that the template grants to one role, in AWS and in the cluster. */
export function roleIn(resources: Resources, arn: string): Role {
  const name = arn.slice(arn.lastIndexOf('/') + 1);
  const statements = ['IAM::Policy', 'IAM::ManagedPolicy']
    .flatMap((type) => resources.ofType<Policy>(type))
    .filter(({ properties }) => properties.Roles.includes(name))
    .flatMap(({ properties }) => properties.PolicyDocument.Statement);
  const entry = resources
    .ofType<AccessEntry>('EKS::AccessEntry')
    .find(({ properties }) => properties.PrincipalArn === arn);
  return { arn, statements, kubernetesGroups: entry?.properties.KubernetesGroups };
}
