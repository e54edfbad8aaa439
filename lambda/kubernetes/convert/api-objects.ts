import type * as k8s from '@kubernetes/client-node';

/** One of the client's types as raw JSON: times are text, and every field is optional, as files may be written by hand. */
type Raw<Model> = Model extends Date
  ? string | null
  : Model extends readonly (infer Item)[]
    ? readonly Raw<Item>[]
    : string extends keyof Model
      ? Readonly<Model>
      : { readonly [Field in keyof Model]?: Raw<Model[Field]> };

export type ApiLabels = Readonly<Record<string, string>>;
/** YAML reads a bare amount as a number. */
export type ApiQuantities = Readonly<Record<string, string | number>>;

export type ApiObject = Raw<k8s.KubernetesObject>;
export type ApiOwnerReference = Raw<k8s.V1OwnerReference>;
export type ApiCondition = Raw<k8s.V1PodCondition>;
export type ApiRequirement = Raw<k8s.V1LabelSelectorRequirement>;
export type ApiLabelSelector = Raw<k8s.V1LabelSelector>;
export type ApiNodeSelector = Raw<k8s.V1NodeSelector>;
export type ApiResources = Raw<k8s.V1ResourceRequirements>;
export type ApiContainer = Raw<
  Omit<k8s.V1Container, 'volumeMounts'> & { volumeMounts: (k8s.V1VolumeMount & { bindMountOptions: string[] })[] }
>;
export type ApiContainerStatus = Raw<k8s.V1ContainerStatus>;
export type ApiToleration = Raw<k8s.V1Toleration>;
export type ApiAffinityTerm = Raw<k8s.V1PodAffinityTerm>;
export type ApiSpreadConstraint = Raw<k8s.V1TopologySpreadConstraint>;
export type ApiPodVolume = Raw<k8s.V1Volume>;
// The client's types end at 1.34, so later fields are added to them.
export type ApiPodSpec = Raw<
  Omit<k8s.V1PodSpec, 'containers' | 'initContainers'> & { schedulingGroup: object; workloadRef: object }
> & { readonly containers?: readonly ApiContainer[]; readonly initContainers?: readonly ApiContainer[] };
export type ApiPodStatus = Raw<
  k8s.V1PodStatus &
    Pick<k8s.V1ContainerStatus, 'resources' | 'allocatedResources'> & { nodeAllocatableResourceClaimStatuses: object[] }
>;
export type ApiPod = ApiObject & { readonly spec?: ApiPodSpec; readonly status?: ApiPodStatus };
export type ApiTaint = Raw<k8s.V1Taint>;
export type ApiNode = Raw<k8s.V1Node & { status: { declaredFeatures: string[] } }>;
export type ApiCsiNode = Raw<k8s.V1CSINode>;
export type ApiCsiDriver = Raw<k8s.V1CSIDriver & { spec: { preventPodSchedulingIfMissing: boolean } }>;
export type ApiDaemonSet = Raw<k8s.V1DaemonSet>;
export type ApiController = ApiObject &
  Raw<{ spec: Pick<k8s.V1StatefulSetSpec, 'replicas' | 'ordinals' | 'podManagementPolicy' | 'selector' | 'template'> }>;
export type ApiDeployment = Raw<k8s.V1Deployment>;
export type ApiPdb = Raw<k8s.V1PodDisruptionBudget>;
export type ApiPvc = Raw<k8s.V1PersistentVolumeClaim>;
export type ApiVolume = Raw<k8s.V1PersistentVolume>;
export type ApiStorageClass = Raw<k8s.V1StorageClass>;
export type ApiVolumeAttachment = Raw<k8s.V1VolumeAttachment>;
export type ApiPriorityClass = Raw<k8s.V1PriorityClass>;
export type ApiConfigMap = Raw<k8s.V1ConfigMap>;
export type ApiLease = Raw<k8s.V1Lease>;
// The client lacks some types of resource.k8s.io/v1, which has the same fields as v1beta2.
export type ApiDeviceClass = Raw<k8s.V1beta2DeviceClass>;
export type ApiDeviceSelector = Raw<k8s.V1beta2DeviceSelector>;
export type ApiDevice = Raw<Omit<k8s.V1beta2Device, 'attributes'>> & {
  readonly attributes?: Readonly<Record<string, Readonly<Record<string, unknown>> | undefined>>;
  readonly nodeAllocatableResources?: object;
  readonly nodeAllocatableResourceMappings?: object;
};
export type ApiResourceSlice = ApiObject & {
  readonly spec?: Raw<Omit<k8s.V1beta2ResourceSliceSpec, 'devices'> & { skipNodeOperations: string[] }> & {
    readonly devices?: readonly ApiDevice[];
  };
};
export type ApiDeviceRequest = Raw<k8s.V1beta2ExactDeviceRequest>;
export type ApiClaimSpec = Raw<k8s.V1beta2ResourceClaimSpec>;
export type ApiResourceClaim = Raw<k8s.V1beta2ResourceClaim>;
export type ApiResourceClaimTemplate = Raw<k8s.V1beta2ResourceClaimTemplate>;
export type ApiDeviceTaintRule = Raw<k8s.V1alpha3DeviceTaintRule>;
