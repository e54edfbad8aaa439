import { Port, SecurityGroup } from 'aws-cdk-lib/aws-ec2';
import { CfnAccessEntry } from 'aws-cdk-lib/aws-eks';
import type { FunctionOptions } from 'aws-cdk-lib/aws-lambda';
import type { Construct } from 'constructs';
import type { Settings } from '../lambda/config/settings.js';
import { RBAC_GROUP, rbacManifests } from '../lambda/kubernetes/rbac.js';
import type { Ebbtide } from './ebbtide.js';
import type { DeploymentProps, EksCluster } from './props.js';

type Network = Pick<FunctionOptions, 'vpc' | 'vpcSubnets' | 'securityGroups'>;

export function networkOf(scope: Construct, { vpc, vpcSubnets, securityGroups, cluster }: DeploymentProps): Network {
  if (!vpc) return {};
  const groups = securityGroups ?? [new SecurityGroup(scope, 'SecurityGroup', { vpc })];
  if (cluster) groups[0]?.connections.allowTo(cluster, Port.HTTPS, 'Ebbtide to the Kubernetes API');
  return { vpc, vpcSubnets, securityGroups: [...groups] };
}

export function admitToCluster(ebbtide: Ebbtide, settings: Settings, props: DeploymentProps): void {
  if (props.kubeconfigSecret) return;
  const { cluster, authentication = defaultAuthentication(cluster) } = props;
  for (const role of [ebbtide.role, ebbtide.drainRole]) {
    if (authentication === 'aws-auth') cluster?.awsAuth?.addRoleMapping(role, { groups: [RBAC_GROUP] });
    else {
      new CfnAccessEntry(ebbtide, `${role.node.id}Access`, {
        clusterName: settings.clusterName,
        principalArn: role.roleArn,
        kubernetesGroups: [RBAC_GROUP],
      });
    }
  }
  cluster?.addManifest('EbbtideRbac', ...rbacManifests(settings));
}

/** A cluster that `aws-eks` creates takes no access entries unless its mode says so. */
function defaultAuthentication(cluster: EksCluster | undefined): DeploymentProps['authentication'] {
  // `in`, because reading `awsAuth` makes the CDK take over the ConfigMap.
  const hasOnlyConfigMap = cluster && 'awsAuth' in cluster && !cluster.authenticationMode?.startsWith('API');
  return hasOnlyConfigMap ? 'aws-auth' : 'access-entry';
}
