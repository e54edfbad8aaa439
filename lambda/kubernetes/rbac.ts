import { PRIORITY_CONFIG_MAP, PROTECTIONS_CONFIG_MAP } from '../model/well-known.js';
import { RBAC_GROUP, RBAC_NAME } from './identity.js';
import { ADMISSION_API_GROUP, POLICY_RESOURCES, restartPolicyManifests } from './restart-policy.js';

const TOKEN_SECRET_NAME = 'ebbtide-token';

const RBAC_API_GROUP = 'rbac.authorization.k8s.io';
const DRA_RESOURCES = [
  'deviceclasses',
  'devicetaintrules',
  'resourceclaims',
  'resourceclaimtemplates',
  'resourceslices',
];

interface RbacOptions {
  readonly namespace: string;
  readonly statusConfigMapName: string;
  readonly leaderLeaseName: string;
  readonly dryRun: boolean;
  readonly restartSingleReplicas: boolean;
  /** `group`, the default, is for EKS. `service-account` adds an account and its token Secret, for other clusters. */
  readonly subject?: 'group' | 'service-account';
}

export interface PolicyRule {
  readonly apiGroups: readonly string[];
  readonly resources: readonly string[];
  readonly verbs: readonly string[];
  readonly resourceNames?: readonly string[];
}

type Manifest = Record<string, unknown>;

export function patchesDeployments({ restartSingleReplicas, dryRun }: RbacOptions): boolean {
  return restartSingleReplicas && !dryRun;
}

/** In the order to apply them: the admission policy comes before the right that it confines. */
export function rbacManifests(options: RbacOptions): Manifest[] {
  return [...policyManifests(options), ...roleManifests(options)];
}

export function policyManifests(options: RbacOptions): Manifest[] {
  return patchesDeployments(options) ? restartPolicyManifests(options.namespace) : [];
}

export function roleManifests(options: RbacOptions): Manifest[] {
  const { namespace } = options;
  const usesAccount = options.subject === 'service-account';
  const subject = usesAccount
    ? { kind: 'ServiceAccount', name: RBAC_NAME, namespace }
    : { kind: 'Group', name: RBAC_GROUP, apiGroup: RBAC_API_GROUP };
  return [
    ...(usesAccount ? accountManifests(namespace) : []),
    ...boundRole('ClusterRole', { name: RBAC_NAME }, clusterRules(options), subject),
    ...boundRole('Role', { name: RBAC_NAME, namespace }, namespaceRules(options), subject),
  ];
}

export function clusterRules(options: RbacOptions): PolicyRule[] {
  const listAndWatch = ['list', 'watch'];
  const reads = [
    rule('', ['namespaces', 'nodes', 'pods', 'replicationcontrollers'], listAndWatch),
    rule('', ['persistentvolumeclaims', 'persistentvolumes'], listAndWatch),
    rule('apps', ['daemonsets', 'replicasets', 'statefulsets'], listAndWatch),
    rule('batch', ['jobs'], listAndWatch),
    rule('policy', ['poddisruptionbudgets'], listAndWatch),
    rule('storage.k8s.io', ['csidrivers', 'csinodes', 'storageclasses', 'volumeattachments'], listAndWatch),
    rule('resource.k8s.io', DRA_RESOURCES, listAndWatch),
    rule('', ['nodes'], ['get']),
    rule('', ['namespaces'], ['get'], ['kube-system']),
  ];
  const writes = [rule('', ['nodes'], ['patch']), rule('', ['pods/eviction', 'events'], ['create'])];
  const restarts = [
    rule(ADMISSION_API_GROUP, Object.values(POLICY_RESOURCES), ['get'], [RBAC_NAME]),
    rule('apps', ['deployments'], ['get', 'patch']),
  ];
  return [...reads, ...(options.dryRun ? [] : writes), ...(patchesDeployments(options) ? restarts : [])];
}

export function namespaceRules({ dryRun, statusConfigMapName, leaderLeaseName }: RbacOptions): PolicyRule[] {
  const written = [statusConfigMapName, PROTECTIONS_CONFIG_MAP];
  const reads = [
    rule('', ['configmaps'], ['get'], [PRIORITY_CONFIG_MAP, ...written]),
    rule('coordination.k8s.io', ['leases'], ['get'], [leaderLeaseName]),
  ];
  // RBAC cannot limit `create` by name.
  const writes = [rule('', ['configmaps'], ['update'], written), rule('', ['configmaps'], ['create'])];
  return dryRun ? reads : [...reads, ...writes];
}

function rule(apiGroup: string, resources: string[], verbs: string[], resourceNames?: string[]): PolicyRule {
  return { apiGroups: [apiGroup], resources, verbs: [...verbs], ...(resourceNames && { resourceNames }) };
}

function boundRole(kind: 'ClusterRole' | 'Role', metadata: object, rules: PolicyRule[], subject: object): Manifest[] {
  const apiVersion = `${RBAC_API_GROUP}/v1`;
  const roleRef = { apiGroup: RBAC_API_GROUP, kind, name: RBAC_NAME };
  // Copies, because YAML printers turn shared objects into anchors.
  return [
    { apiVersion, kind, metadata: { ...metadata }, rules },
    { apiVersion, kind: `${kind}Binding`, metadata: { ...metadata }, roleRef, subjects: [{ ...subject }] },
  ];
}

function accountManifests(namespace: string): Manifest[] {
  const annotations = { 'kubernetes.io/service-account.name': RBAC_NAME };
  return [
    { apiVersion: 'v1', kind: 'ServiceAccount', metadata: { name: RBAC_NAME, namespace } },
    {
      apiVersion: 'v1',
      kind: 'Secret',
      type: 'kubernetes.io/service-account-token',
      metadata: { name: TOKEN_SECRET_NAME, namespace, annotations },
    },
  ];
}
