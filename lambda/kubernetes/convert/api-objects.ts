/** Raw API JSON: only the fields that are read, and all optional, because files may be written by hand. */

export type ApiLabels = Readonly<Record<string, string>>;
export type ApiQuantities = Readonly<Record<string, string | number>>;

export interface ApiOwnerReference {
  readonly apiVersion?: string;
  readonly kind?: string;
  readonly name?: string;
  readonly uid?: string;
  readonly controller?: boolean;
}

interface ApiMetadata {
  readonly name?: string;
  readonly namespace?: string;
  readonly uid?: string;
  readonly resourceVersion?: string;
  readonly generation?: number;
  readonly creationTimestamp?: string | null;
  readonly deletionTimestamp?: string | null;
  readonly labels?: ApiLabels;
  readonly annotations?: ApiLabels;
  readonly ownerReferences?: readonly ApiOwnerReference[];
}

export interface ApiObject {
  readonly apiVersion?: string;
  readonly kind?: string;
  readonly metadata?: ApiMetadata;
}

export interface ApiCondition {
  readonly type?: string;
  readonly status?: string;
  readonly reason?: string;
  readonly lastTransitionTime?: string | null;
}

export interface ApiRequirement {
  readonly key?: string;
  readonly operator?: string;
  readonly values?: readonly string[];
}

export interface ApiLabelSelector {
  readonly matchLabels?: ApiLabels;
  readonly matchExpressions?: readonly ApiRequirement[];
}

export interface ApiNodeSelector {
  readonly nodeSelectorTerms?: readonly {
    readonly matchExpressions?: readonly ApiRequirement[];
    readonly matchFields?: readonly ApiRequirement[];
  }[];
}

export interface ApiResources {
  readonly requests?: ApiQuantities;
  readonly limits?: ApiQuantities;
}

export interface ApiContainer {
  readonly name?: string;
  readonly restartPolicy?: string;
  readonly resources?: ApiResources;
  readonly ports?: readonly {
    readonly containerPort?: number;
    readonly hostPort?: number;
    readonly hostIP?: string;
    readonly protocol?: string;
  }[];
}

export interface ApiContainerStatus {
  readonly name?: string;
  readonly resources?: ApiResources;
  readonly allocatedResources?: ApiQuantities;
}

export interface ApiToleration {
  readonly key?: string;
  readonly operator?: string;
  readonly value?: string;
  readonly effect?: string;
}

export interface ApiAffinityTerm {
  readonly topologyKey?: string;
  readonly labelSelector?: ApiLabelSelector;
  readonly namespaces?: readonly string[];
  readonly namespaceSelector?: ApiLabelSelector;
  readonly matchLabelKeys?: readonly string[];
  readonly mismatchLabelKeys?: readonly string[];
}

export interface ApiSpreadConstraint {
  readonly topologyKey?: string;
  readonly labelSelector?: ApiLabelSelector;
  readonly matchLabelKeys?: readonly string[];
  readonly maxSkew?: number;
  readonly minDomains?: number;
  readonly whenUnsatisfiable?: string;
  readonly nodeAffinityPolicy?: string;
  readonly nodeTaintsPolicy?: string;
}

export interface ApiPodVolume {
  readonly name?: string;
  readonly persistentVolumeClaim?: { readonly claimName?: string };
  readonly ephemeral?: object;
  readonly hostPath?: object;
  readonly emptyDir?: { readonly medium?: string };
  readonly awsElasticBlockStore?: { readonly volumeID?: string };
  readonly gcePersistentDisk?: { readonly pdName?: string; readonly readOnly?: boolean };
  readonly iscsi?: { readonly iqn?: string; readonly readOnly?: boolean };
  readonly rbd?: {
    readonly monitors?: readonly string[];
    readonly pool?: string;
    readonly image?: string;
    readonly readOnly?: boolean;
  };
}

interface ApiRequired<Rule> {
  readonly requiredDuringSchedulingIgnoredDuringExecution?: Rule;
}

export interface ApiPodSpec {
  readonly nodeName?: string;
  readonly containers?: readonly ApiContainer[];
  readonly initContainers?: readonly ApiContainer[];
  readonly resources?: ApiResources;
  readonly overhead?: ApiQuantities;
  readonly hostNetwork?: boolean;
  readonly nodeSelector?: ApiLabels;
  readonly affinity?: {
    readonly nodeAffinity?: ApiRequired<ApiNodeSelector>;
    readonly podAffinity?: ApiRequired<readonly ApiAffinityTerm[]>;
    readonly podAntiAffinity?: ApiRequired<readonly ApiAffinityTerm[]>;
  };
  readonly tolerations?: readonly ApiToleration[];
  readonly topologySpreadConstraints?: readonly ApiSpreadConstraint[];
  readonly volumes?: readonly ApiPodVolume[];
  readonly resourceClaims?: readonly object[];
  readonly priority?: number;
  readonly priorityClassName?: string;
  readonly preemptionPolicy?: string;
  readonly schedulerName?: string;
  readonly schedulingGates?: readonly object[];
  readonly terminationGracePeriodSeconds?: number;
}

export interface ApiPodStatus {
  readonly phase?: string;
  readonly nominatedNodeName?: string;
  readonly conditions?: readonly ApiCondition[];
  readonly containerStatuses?: readonly ApiContainerStatus[];
  readonly initContainerStatuses?: readonly ApiContainerStatus[];
}

export interface ApiPod extends ApiObject {
  readonly spec?: ApiPodSpec;
  readonly status?: ApiPodStatus;
}

export interface ApiTaint {
  readonly key?: string;
  readonly value?: string;
  readonly effect?: string;
  readonly timeAdded?: string | null;
}

export interface ApiNode extends ApiObject {
  readonly spec?: {
    readonly providerID?: string;
    readonly unschedulable?: boolean;
    readonly taints?: readonly ApiTaint[];
  };
  readonly status?: {
    readonly capacity?: ApiQuantities;
    readonly allocatable?: ApiQuantities;
    readonly conditions?: readonly ApiCondition[];
  };
}

export interface ApiCsiNode extends ApiObject {
  readonly spec?: {
    readonly drivers?: readonly { readonly name?: string; readonly allocatable?: { readonly count?: number } }[];
  };
}

export interface ApiCsiDriver extends ApiObject {
  readonly spec?: { readonly storageCapacity?: boolean };
}

export interface ApiDaemonSet extends ApiObject {
  readonly spec?: { readonly template?: { readonly metadata?: ApiMetadata; readonly spec?: ApiPodSpec } };
}

export interface ApiController extends ApiObject {
  readonly spec?: { readonly replicas?: number; readonly ordinals?: { readonly start?: number } };
}

export interface ApiBudget extends ApiObject {
  readonly spec?: { readonly selector?: ApiLabelSelector; readonly unhealthyPodEvictionPolicy?: string };
  readonly status?: {
    readonly observedGeneration?: number;
    readonly disruptionsAllowed?: number;
    readonly currentHealthy?: number;
    readonly desiredHealthy?: number;
  };
}

interface ApiStorageTerms {
  readonly storageClassName?: string;
  readonly accessModes?: readonly string[];
  readonly volumeMode?: string;
  readonly volumeAttributesClassName?: string;
}

export interface ApiClaim extends ApiObject {
  readonly spec?: ApiStorageTerms & {
    readonly volumeName?: string;
    readonly resources?: ApiResources;
    readonly selector?: ApiLabelSelector;
  };
  readonly status?: { readonly phase?: string };
}

export interface ApiVolume extends ApiObject {
  readonly spec?: ApiStorageTerms & {
    readonly capacity?: ApiQuantities;
    readonly claimRef?: { readonly namespace?: string; readonly name?: string; readonly uid?: string };
    readonly nodeAffinity?: { readonly required?: ApiNodeSelector };
    readonly csi?: { readonly driver?: string; readonly volumeHandle?: string };
    readonly awsElasticBlockStore?: { readonly volumeID?: string };
  };
  readonly status?: { readonly phase?: string };
}

export interface ApiStorageClass extends ApiObject {
  readonly provisioner?: string;
  readonly volumeBindingMode?: string;
  readonly allowedTopologies?: readonly { readonly matchLabelExpressions?: readonly ApiRequirement[] }[];
}

export interface ApiVolumeAttachment extends ApiObject {
  readonly spec?: {
    readonly attacher?: string;
    readonly nodeName?: string;
    readonly source?: { readonly persistentVolumeName?: string };
  };
}

export interface ApiPriorityClass extends ApiObject {
  readonly value?: number;
  readonly globalDefault?: boolean;
  readonly preemptionPolicy?: string;
}

export interface ApiConfigMap extends ApiObject {
  readonly data?: ApiLabels;
}

export interface ApiLease extends ApiObject {
  readonly spec?: {
    readonly holderIdentity?: string;
    readonly renewTime?: string | null;
    readonly leaseDurationSeconds?: number;
  };
}
