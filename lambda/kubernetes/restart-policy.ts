import { RESTARTED_FOR_ANNOTATION } from '../model/well-known.js';
import { RBAC_GROUP, RBAC_NAME, serviceAccountUser } from './identity.js';

export const ADMISSION_API_GROUP = 'admissionregistration.k8s.io';
export const POLICY_RESOURCES = {
  ValidatingAdmissionPolicy: 'validatingadmissionpolicies',
  ValidatingAdmissionPolicyBinding: 'validatingadmissionpolicybindings',
} as const;

export interface PolicyManifest extends Readonly<Record<string, unknown>> {
  readonly apiVersion: string;
  readonly kind: keyof typeof POLICY_RESOURCES;
  readonly metadata: { readonly name: string };
  readonly spec: Readonly<Record<string, unknown>>;
}

interface Validation {
  readonly expression: string;
  readonly message: string;
  readonly reason: 'Forbidden';
}

/**
 * RBAC cannot limit a patch to one field, and whoever may change a pod template can run anything as any ServiceAccount.
 * This policy and its binding refuse Ebbtide every change to a Deployment but that of one annotation.
 */
export function restartPolicyManifests(namespace: string): PolicyManifest[] {
  const manifest = (kind: PolicyManifest['kind'], spec: PolicyManifest['spec']): PolicyManifest => ({
    apiVersion: `${ADMISSION_API_GROUP}/v1`,
    kind,
    metadata: { name: RBAC_NAME },
    spec,
  });
  const resources = ['deployments', 'deployments/*'];
  const isEbbtide =
    `'${RBAC_GROUP}' in request.userInfo.?groups.orValue([]) || ` +
    `request.userInfo.?username.orValue('') == '${serviceAccountUser(namespace)}'`;
  return [
    manifest('ValidatingAdmissionPolicy', {
      failurePolicy: 'Fail',
      matchConstraints: { resourceRules: [{ apiGroups: ['apps'], apiVersions: ['*'], operations: ['*'], resources }] },
      matchConditions: [{ name: 'is-ebbtide', expression: isEbbtide }],
      validations: [
        validation("request.operation == 'UPDATE' && request.?subResource.orValue('') == ''"),
        // The API server rewrites these two before it asks the policy.
        unchangedBut('metadata', ['generation', 'managedFields']),
        unchangedBut('spec', ['template']),
        unchangedBut('spec.template', ['metadata']),
        unchangedBut('spec.template.metadata', ['annotations']),
        unchangedBut('spec.template.metadata.?annotations.orValue({})', [RESTARTED_FOR_ANNOTATION]),
      ],
    }),
    manifest('ValidatingAdmissionPolicyBinding', { policyName: RBAC_NAME, validationActions: ['Deny'] }),
  ];
}

/** Compares key by key, so that it also covers the fields that Kubernetes adds in later releases. */
function unchangedBut(path: string, freeKeys: readonly string[]): Validation {
  const [before, after] = [`dyn(oldObject.${path})`, `dyn(object.${path})`];
  const isFree = `key in [${freeKeys.map((key) => `'${key}'`).join(', ')}]`;
  return validation(
    `${before}.all(key, ${isFree} || key in ${after}) && ` +
      `${after}.all(key, ${isFree} || (key in ${before} && ${before}[key] == ${after}[key]))`,
  );
}

function validation(expression: string): Validation {
  const message = `Ebbtide may only set or remove the pod template's annotation ${RESTARTED_FOR_ANNOTATION}`;
  return { expression, message, reason: 'Forbidden' };
}
