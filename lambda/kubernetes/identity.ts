/** The Kubernetes group that the functions' IAM roles are mapped to on EKS. */
export const RBAC_GROUP = 'ebbtide';
/** The name of the roles, the admission policy, their bindings and the ServiceAccount. */
export const RBAC_NAME = 'ebbtide';

export function serviceAccountUser(namespace: string): string {
  return `system:serviceaccount:${namespace}:${RBAC_NAME}`;
}
