import { ArnFormat, CfnJson, Stack, Token } from 'aws-cdk-lib';
import type { Conditions, PolicyStatementProps } from 'aws-cdk-lib/aws-iam';
import type { Construct } from 'constructs';
import type { Settings } from '../lambda/config/settings.js';

type GroupScope = Pick<PolicyStatementProps, 'resources' | 'conditions'>;
type TagSet = Settings['discovery'][number];

/** The CDK moves whole statements to further policies when one grows past IAM's limit, so each stays small. */
const GROUPS_PER_STATEMENT = 20;

/** Exactly the groups that discovery selects, as the resources and conditions of policy statements. */
export function groupScopes(scope: Construct, { discovery, explicitGroups }: Settings): readonly GroupScope[] {
  const scopes: GroupScope[] = discovery.map((tags, index) => ({
    resources: [groupArn(scope, '*')],
    conditions: conditionsOf(scope, `Tags${index}`, tags),
  }));
  // In a policy, `${*}` and `${?}` are those characters themselves.
  const arns = explicitGroups.map(({ name }) => groupArn(scope, name.replace(/[*?]/g, '${$&}')));
  while (arns.length > 0) scopes.push({ resources: arns.splice(0, GROUPS_PER_STATEMENT) });
  return scopes;
}

function groupArn(scope: Construct, name: string): string {
  return Stack.of(scope).formatArn({
    service: 'autoscaling',
    resource: 'autoScalingGroup',
    resourceName: `*:autoScalingGroupName/${name}`,
    arnFormat: ArnFormat.COLON_RESOURCE_NAME,
  });
}

function conditionsOf(scope: Construct, id: string, tags: TagSet): Conditions {
  const bare = tags.filter(({ value }) => value === undefined);
  const valued = tags.filter(({ value }) => value !== undefined);
  const conditions: Conditions = {};
  if (valued.length > 0) conditions.StringEquals = comparison(scope, `${id}Valued`, valued);
  if (bare.length > 0) {
    // The same map serves both conditions: the tag is present, and its value is not "false".
    conditions.Null = conditions.StringNotEqualsIgnoreCase = comparison(scope, `${id}Bare`, bare);
  }
  return conditions;
}

function comparison(scope: Construct, id: string, tags: TagSet): unknown {
  const value = Object.fromEntries(tags.map((tag) => [`aws:ResourceTag/${tag.key}`, tag.value ?? 'false']));
  // CloudFormation cannot compute a key, and the name of a cluster from the CDK is known only at deployment.
  return tags.some(({ key }) => Token.isUnresolved(key)) ? new CfnJson(scope, id, { value }) : value;
}
