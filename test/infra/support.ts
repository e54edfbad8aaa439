import { mkdtempSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { App, Stack } from 'aws-cdk-lib';
import { Template } from 'aws-cdk-lib/assertions';
import type { Role } from 'aws-cdk-lib/aws-iam';
import { Code } from 'aws-cdk-lib/aws-lambda';
import { Ebbtide, type EbbtideProps } from '../../infra/index.js';

// These tests need no build. The installs in test/e2e synthesize with the real bundles.
const fromAsset = Code.fromAsset.bind(Code);
Code.fromAsset = (path, options) =>
  path.includes('/dist/lambda/') ? (Code.fromInline('// bundle') as never) : fromAsset(path, options);

export function newApp(context: Record<string, unknown> = {}): App {
  return new App({ context, outdir: mkdtempSync(join(tmpdir(), 'ebbtide-synth-')) });
}

type Props = EbbtideProps | ((stack: Stack) => EbbtideProps);

export function construct(props: Props = {}, app = newApp()): Ebbtide {
  const stack = new Stack(app, 'Test');
  const given = typeof props === 'function' ? props(stack) : props;
  return new Ebbtide(stack, 'Ebbtide', given.cluster ? given : { clusterName: 'demo', ...given });
}

export function synthesize(props?: Props, app?: App) {
  const ebbtide = construct(props, app);
  const stack = Stack.of(ebbtide);
  return { ebbtide, stack, template: Template.fromStack(stack) };
}

export function propertiesOf(template: Template, type: string): any[] {
  return Object.values(template.findResources(type)).map((resource) => resource.Properties);
}

/** A value as it would be deployed, with `<Name>` for each reference. */
export function deployed(value: any): any {
  if (typeof value !== 'object' || value === null) return value;
  if (Array.isArray(value)) return value.map(deployed);
  if (value.Ref) return `<${value.Ref}>`;
  if (value['Fn::GetAtt']) return `<${value['Fn::GetAtt'].join('.')}>`;
  if (value['Fn::Join']) return deployed(value['Fn::Join'][1]).join(value['Fn::Join'][0]);
  return Object.fromEntries(Object.entries(value).map(([key, each]) => [key, deployed(each)]));
}

/** From all of a role's policies, with `Action` and `Resource` always lists. */
export function statementsOf(template: Template, role: Role): any[] {
  const name = deployed(Stack.of(role).resolve(role.roleName));
  return deployed(['AWS::IAM::Policy', 'AWS::IAM::ManagedPolicy'].flatMap((type) => propertiesOf(template, type)))
    .filter((policy: any) => policy.Roles.includes(name))
    .flatMap((policy: any) => policy.PolicyDocument.Statement)
    .map((each: any) => ({ ...each, Action: [each.Action].flat(), Resource: [each.Resource].flat() }));
}

export function actionsOf(template: Template, role: Role): string[] {
  const allowed = statementsOf(template, role).filter(({ Effect }) => Effect === 'Allow');
  return [...new Set<string>(allowed.flatMap(({ Action }) => Action))].sort();
}
