import { Stack } from 'aws-cdk-lib';
import { Template } from 'aws-cdk-lib/assertions';
import * as eks from 'aws-cdk-lib/aws-eks';
import * as eksV2 from 'aws-cdk-lib/aws-eks-v2';
import { LayerVersion } from 'aws-cdk-lib/aws-lambda';
import { Secret } from 'aws-cdk-lib/aws-secretsmanager';
import { describe, expect, it } from 'vitest';
import { Ebbtide } from '../../infra/index.js';
import { problemsOf } from '../config/support.js';
import { actionsOf, construct, deployed, newApp, propertiesOf, statementsOf, synthesize } from './support.js';

const layerIn = (stack: Stack) =>
  LayerVersion.fromLayerVersionArn(stack, 'Kubectl', 'arn:aws:lambda:us-east-1:123456789012:layer:kubectl:1');

function clusterIn(stack: Stack, authenticationMode?: eks.AuthenticationMode): eks.Cluster {
  const version = eks.KubernetesVersion.of('1.34');
  return new eks.Cluster(stack, 'Eks', {
    version,
    kubectlLayer: layerIn(stack),
    defaultCapacity: 0,
    authenticationMode,
  });
}

const entriesOf = (template: Template) =>
  deployed(propertiesOf(template, 'AWS::EKS::AccessEntry')).filter((entry: any) => entry.KubernetesGroups);

function manifestsOf(template: Template): string {
  return deployed(propertiesOf(template, 'Custom::AWSCDK-EKS-KubernetesResource'))
    .map(({ Manifest }: any) => Manifest)
    .join();
}

describe('a cluster known by name', () => {
  it("admits both roles to the group of the RBAC, with no policy of EKS's", () => {
    expect(entriesOf(synthesize().template)).toEqual(
      ['Iteration', 'Drain'].map((name) => ({
        ClusterName: 'demo',
        KubernetesGroups: ['ebbtide'],
        PrincipalArn: expect.stringContaining(`${name}Role`),
      })),
    );
  });

  it('gets no access entry with aws-auth', () => {
    expect(entriesOf(synthesize({ authentication: 'aws-auth' }).template)).toEqual([]);
  });

  it('gets nothing of EKS with a kubeconfig secret', () => {
    const { ebbtide, template } = synthesize((stack) => ({
      clusterName: 'prod.example.com',
      kubeconfigSecret: Secret.fromSecretNameV2(stack, 'Secret', 'kubeconfig'),
    }));
    expect(JSON.stringify(template.toJSON())).not.toMatch(/eks/i);
    for (const role of [ebbtide.role, ebbtide.drainRole]) {
      expect(actionsOf(template, role)).toContain('secretsmanager:GetSecretValue');
    }
    template.allResourcesProperties('AWS::Lambda::Function', {
      Environment: { Variables: { EBBTIDE_KUBECONFIG_SECRET_ID: 'kubeconfig' } },
    });
  });
});

describe('a cluster from the CDK', () => {
  it('gives its name, takes the RBAC, and opens its endpoint to the functions', () => {
    const { ebbtide, stack, template } = synthesize((scope) => {
      const cluster = clusterIn(scope, eks.AuthenticationMode.API);
      return { cluster, vpc: cluster.vpc };
    });
    const name = deployed(stack.resolve(ebbtide.clusterName));
    expect(entriesOf(template).map(({ ClusterName }: any) => ClusterName)).toEqual([name, name]);
    expect(manifestsOf(template)).toContain('"kind":"ClusterRoleBinding"');
    template.hasResourceProperties('AWS::EC2::SecurityGroupIngress', {
      FromPort: 443,
      SourceSecurityGroupId: stack.resolve(ebbtide.securityGroups[0]!.securityGroupId),
    });

    const [json] = Object.entries(template.findResources('Custom::AWSCDKCfnJson'));
    expect(Object.keys(JSON.parse(deployed(json![1].Properties.Value)))).toContain(
      `aws:ResourceTag/k8s.io/cluster-autoscaler/${name}`,
    );
    const resizing = statementsOf(template, ebbtide.role).find(({ Action }) => /SetDesired/.test(Action));
    expect(resizing.Condition.Null).toBe(`<${json![0]}.Value>`);
  });

  it('takes the right to patch Deployments only once it has the admission policy', () => {
    const { template } = synthesize((stack) => ({ cluster: clusterIn(stack) }));
    const resources = Object.entries(template.findResources('Custom::AWSCDK-EKS-KubernetesResource'));
    const holding = (text: string) => resources.find(([, each]) => deployed(each.Properties.Manifest).includes(text))!;
    const [policyId] = holding('"kind":"ValidatingAdmissionPolicyBinding"');
    expect(holding('"resources":["deployments"]')[1].DependsOn).toContain(policyId);
  });

  it.each([{ restartSingleReplicas: false }, { dryRun: true }])('takes neither with %o', (props) => {
    const { template } = synthesize((stack) => ({ cluster: clusterIn(stack), ...props }));
    expect(manifestsOf(template)).toContain('"kind":"ClusterRoleBinding"');
    expect(manifestsOf(template)).not.toMatch(/deployments|admission/);
  });

  it('maps the roles in aws-auth when it has access entries off', () => {
    const { template } = synthesize((stack) => ({ cluster: clusterIn(stack) }));
    expect(entriesOf(template)).toEqual([]);
    expect(manifestsOf(template)).toMatch(/mapRoles.*EbbtideIterationRole.*EbbtideDrainRole/);
  });

  it('can come from aws-eks-v2', () => {
    const { template } = synthesize((stack) => ({
      cluster: new eksV2.Cluster(stack, 'Eks', {
        version: eksV2.KubernetesVersion.of('1.34'),
        kubectlProviderOptions: { kubectlLayer: layerIn(stack) },
      }),
    }));
    expect(entriesOf(template)).toHaveLength(2);
    expect(manifestsOf(template)).toContain('"kind":"ClusterRoleBinding"');
  });

  it('can be imported', () => {
    const { template } = synthesize((stack) => ({
      cluster: eks.Cluster.fromClusterAttributes(stack, 'Eks', {
        clusterName: 'prod',
        kubectlRoleArn: 'arn:aws:iam::123456789012:role/kubectl',
        kubectlLayer: layerIn(stack),
      }),
    }));
    expect(entriesOf(template).map(({ ClusterName }: any) => ClusterName)).toEqual(['prod', 'prod']);
    expect(manifestsOf(template)).toContain('"kind":"ClusterRoleBinding"');
  });

  it('can live in another stack', () => {
    const app = newApp();
    const [home, stack] = [new Stack(app, 'Cluster'), new Stack(app, 'Autoscaler')];
    const cluster = clusterIn(home, eks.AuthenticationMode.API_AND_CONFIG_MAP);
    new Ebbtide(stack, 'Ebbtide', { cluster, vpc: cluster.vpc });
    expect(entriesOf(Template.fromStack(stack))).toHaveLength(2);
    expect(manifestsOf(Template.fromStack(home))).toContain('"kind":"ClusterRoleBinding"');
    expect(home.dependencies).toEqual([]);
  });

  it('excludes a kubeconfig secret', () => {
    const props = (stack: Stack) => ({ cluster: clusterIn(stack), kubeconfigSecret: new Secret(stack, 'Secret') });
    expect(problemsOf(() => construct(props))).toEqual(['cluster and kubeconfigSecret exclude each other']);
  });
});
