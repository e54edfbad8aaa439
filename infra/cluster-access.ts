import { Port, SecurityGroup } from 'aws-cdk-lib/aws-ec2';
import { AuthenticationMode, CfnAccessEntry, Cluster } from 'aws-cdk-lib/aws-eks';
import type { Role } from 'aws-cdk-lib/aws-iam';
import type { FunctionOptions } from 'aws-cdk-lib/aws-lambda';
import type { Construct } from 'constructs';
import type { Settings } from '../lambda/config/settings.js';
import { RBAC_GROUP } from '../lambda/kubernetes/identity.js';
import { policyManifests, roleManifests } from '../lambda/kubernetes/rbac.js';
import type { DeploymentProps, EksCluster } from './props.js';

type Network = Pick<FunctionOptions, 'vpc' | 'vpcSubnets' | 'securityGroups'>;

export function networkOf(scope: Construct, { vpc, vpcSubnets, securityGroups, cluster }: DeploymentProps): Network {
  if (!vpc) return {};
  const groups = securityGroups ?? [new SecurityGroup(scope, 'SecurityGroup', { vpc })];
  if (cluster) groups[0]?.connections.allowTo(cluster, Port.HTTPS, 'Ebbtide to the Kubernetes API');
  return { vpc, vpcSubnets, securityGroups: [...groups] };
}

export function admitToCluster(
  scope: Construct,
  roles: readonly Role[],
  settings: Settings,
  props: DeploymentProps,
): void {
  if (props.kubeconfigSecret) return;
  const { cluster } = props;
  // Only a cluster that `aws-eks` creates exposes aws-auth. It accepts access entries only if its mode enables them.
  const created = cluster instanceof Cluster ? cluster : undefined;
  const hasOnlyConfigMap = created && [undefined, AuthenticationMode.CONFIG_MAP].includes(created.authenticationMode);
  const { authentication = hasOnlyConfigMap ? 'aws-auth' : 'access-entry' } = props;
  for (const role of roles) {
    if (authentication === 'aws-auth') created?.awsAuth.addRoleMapping(role, { groups: [RBAC_GROUP] });
    else {
      new CfnAccessEntry(scope, `${role.node.id}Access`, {
        clusterName: settings.clusterName,
        principalArn: role.roleArn,
        kubernetesGroups: [RBAC_GROUP],
      });
    }
  }
  if (cluster) applyRbac(cluster, settings);
}

/** kubectl goes on after an object that fails, so the roles wait for the policy in a resource of their own. */
function applyRbac(cluster: EksCluster, settings: Settings): void {
  const roles = cluster.addManifest('EbbtideRbac', ...roleManifests(settings));
  const policy = policyManifests(settings);
  if (policy.length > 0) roles.node.addDependency(cluster.addManifest('EbbtideRestartPolicy', ...policy));
}
