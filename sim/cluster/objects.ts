/** Raw API objects, with the fields that the embedded cluster uses. None is ever changed in place. */

export type Strings = Readonly<Record<string, string>>;

export interface OwnerReference {
  readonly apiVersion: string;
  readonly kind: string;
  readonly name: string;
  readonly uid: string;
  readonly controller: boolean;
}

export interface Metadata {
  readonly name: string;
  readonly namespace?: string;
  readonly uid?: string;
  readonly resourceVersion?: string;
  readonly generation?: number;
  readonly creationTimestamp?: string;
  readonly deletionTimestamp?: string;
  readonly deletionGracePeriodSeconds?: number;
  readonly labels?: Strings;
  readonly annotations?: Strings;
  readonly finalizers?: readonly string[];
  readonly ownerReferences?: readonly OwnerReference[];
}

export interface ApiObject {
  readonly metadata: Metadata;
}

/** An object that the embedded cluster stores and serves, but does not look into. */
export type OpaqueObject = ApiObject & Readonly<Record<string, unknown>>;

export interface Condition {
  readonly type: string;
  readonly status: 'True' | 'False' | 'Unknown';
  readonly reason?: string;
  readonly lastTransitionTime?: string;
}

export interface Taint {
  readonly key: string;
  readonly value?: string;
  readonly effect: string;
}

export interface Toleration {
  readonly key?: string;
  readonly operator?: 'Exists' | 'Equal';
  readonly value?: string;
  readonly effect?: string;
}

export interface NodeObject extends ApiObject {
  readonly spec: { readonly providerID: string; readonly taints?: readonly Taint[]; readonly unschedulable?: boolean };
  readonly status: {
    readonly capacity: Strings;
    readonly allocatable: Strings;
    readonly conditions: readonly Condition[];
  };
}

export interface TopologyTerm {
  readonly topologyKey: string;
  readonly labelSelector: { readonly matchLabels: Strings };
}

export interface PodSpec {
  readonly nodeName?: string;
  readonly schedulerName: string;
  readonly priority: number;
  readonly terminationGracePeriodSeconds: number;
  readonly restartPolicy: 'Always' | 'OnFailure' | 'Never';
  readonly containers: readonly [
    {
      readonly name: string;
      readonly image?: string;
      readonly resources: { readonly requests: Strings; readonly claims?: readonly { readonly name: string }[] };
    },
  ];
  readonly resourceClaims?: readonly [
    { readonly name: string; readonly resourceClaimName?: string; readonly resourceClaimTemplateName?: string },
  ];
  readonly nodeSelector?: Strings;
  readonly tolerations?: readonly Toleration[];
  readonly affinity?: {
    readonly podAntiAffinity: { readonly requiredDuringSchedulingIgnoredDuringExecution: readonly TopologyTerm[] };
  };
  readonly topologySpreadConstraints?: readonly (TopologyTerm & {
    readonly maxSkew: number;
    readonly whenUnsatisfiable: 'DoNotSchedule';
  })[];
  readonly volumes?: readonly {
    readonly name: string;
    readonly persistentVolumeClaim?: { readonly claimName: string };
    readonly emptyDir?: object;
  }[];
}

export interface PodObject extends ApiObject {
  readonly spec: PodSpec;
  readonly status: {
    readonly phase: 'Pending' | 'Running' | 'Succeeded' | 'Failed';
    readonly nominatedNodeName?: string;
    readonly conditions?: readonly Condition[];
    readonly resourceClaimStatuses?: readonly [{ readonly name: string; readonly resourceClaimName: string }];
  };
}

export interface PodTemplate {
  readonly metadata: Omit<Metadata, 'name'>;
  readonly spec: PodSpec;
}

export interface ReplicaSetObject extends ApiObject {
  readonly spec: {
    readonly replicas: number;
    readonly selector: { readonly matchLabels: Strings };
    readonly template: PodTemplate;
  };
}

export type IntOrPercent = number | `${number}%`;

export interface DeploymentObject extends ApiObject {
  readonly spec: ReplicaSetObject['spec'] & {
    readonly paused?: boolean;
    readonly strategy:
      | { readonly type: 'Recreate' }
      | {
          readonly type: 'RollingUpdate';
          readonly rollingUpdate: { readonly maxSurge: IntOrPercent; readonly maxUnavailable: IntOrPercent };
        };
  };
  readonly status: {
    readonly observedGeneration?: number;
    readonly replicas?: number;
    readonly updatedReplicas?: number;
    readonly readyReplicas?: number;
    readonly availableReplicas?: number;
  };
}

export interface BudgetObject extends ApiObject {
  readonly spec: { readonly selector: { readonly matchLabels: Strings }; readonly minAvailable: number };
  readonly status: {
    readonly observedGeneration: number;
    readonly disruptionsAllowed: number;
    readonly currentHealthy: number;
    readonly desiredHealthy: number;
  };
}

export interface ClaimObject extends ApiObject {
  readonly spec: {
    readonly storageClassName: string;
    readonly accessModes: readonly string[];
    readonly volumeName?: string;
  };
  readonly status: { readonly phase: 'Pending' | 'Bound' };
}

export interface AttachmentObject extends ApiObject {
  readonly spec: {
    readonly attacher: string;
    readonly nodeName: string;
    readonly source: { readonly persistentVolumeName: string };
  };
}

export interface Device {
  readonly name: string;
  readonly attributes: Readonly<Record<string, { readonly string: string }>>;
  readonly capacity: Readonly<Record<string, { readonly value: string }>>;
}

export interface ResourceSliceObject extends ApiObject {
  readonly apiVersion: 'resource.k8s.io/v1';
  readonly kind: 'ResourceSlice';
  readonly spec: {
    readonly driver: string;
    readonly nodeName: string;
    readonly pool: { readonly name: string; readonly generation: number; readonly resourceSliceCount: number };
    readonly devices: readonly Device[];
  };
}

export interface DeviceRequest {
  readonly deviceClassName: string;
  readonly allocationMode: 'ExactCount';
  readonly count: number;
  readonly selectors?: readonly { readonly cel: { readonly expression: string } }[];
}

export interface ClaimSpec {
  readonly devices: { readonly requests: readonly [{ readonly name: string; readonly exactly: DeviceRequest }] };
}

interface NodeNameTerm {
  readonly matchFields: readonly [
    { readonly key: 'metadata.name'; readonly operator: 'In'; readonly values: readonly [string] },
  ];
}

export interface Allocation {
  readonly devices: { readonly results: readonly Readonly<Record<'request' | 'driver' | 'pool' | 'device', string>>[] };
  readonly nodeSelector: { readonly nodeSelectorTerms: readonly [NodeNameTerm] };
}

export interface ResourceClaimObject extends ApiObject {
  readonly spec: ClaimSpec;
  readonly status: {
    readonly allocation?: Allocation;
    readonly reservedFor?: readonly { readonly resource: 'pods'; readonly name: string; readonly uid: string }[];
  };
}

export interface ResourceClaimTemplateObject extends ApiObject {
  readonly spec: { readonly spec: ClaimSpec };
}

export interface Reply {
  readonly status: number;
  readonly body: unknown;
}

export function failure(code: number, reason: string, message: string, details?: unknown): Reply {
  return { status: code, body: { kind: 'Status', status: 'Failure', code, reason, message, details } };
}

export function keyOf({ metadata }: ApiObject): string {
  return metadata.namespace === undefined ? metadata.name : `${metadata.namespace}/${metadata.name}`;
}

export function referenceTo(apiVersion: string, kind: string, { metadata }: ApiObject): OwnerReference {
  return { apiVersion, kind, name: metadata.name, uid: metadata.uid ?? '', controller: true };
}

export function withMetadata<T extends ApiObject>(object: T, changes: Partial<Metadata>): T {
  return { ...object, metadata: { ...object.metadata, ...changes } };
}

/** Replaces what the scheduler and the kubelet report, and keeps what the claim controller wrote. */
export function withStatus(pod: PodObject, status: PodObject['status']): PodObject {
  const { resourceClaimStatuses } = pod.status;
  return { ...pod, status: { ...status, ...(resourceClaimStatuses && { resourceClaimStatuses }) } };
}

export function hasLabels(labels: Strings | undefined, wanted: Strings | undefined): boolean {
  for (const key in wanted) if (labels?.[key] !== wanted[key]) return false;
  return true;
}
