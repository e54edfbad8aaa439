import { NODE_ALLOCATABLE_DEVICES, type HostPort, type PodNeeds, type Toleration } from '../../model/pod.js';
import type { Labels } from '../../model/selector.js';
import type { ApiContainer, ApiPod, ApiPodSpec, ApiPodStatus, ApiToleration } from './api-objects.js';
import { integerOf, labelsOf, listOf, mapList, NO_LABELS, NONE, optionalOneOf, optionalTextOf } from './fields.js';
import { isSidecar, podRequests } from './pod-requests.js';
import { convertAffinityTerms, convertSpread } from './pod-topology.js';
import { inlineDisksOf } from './pod-volumes.js';
import { convertNodeSelector } from './selectors.js';

const TOLERATION_OPERATORS = ['Exists', 'Equal', 'Gt', 'Lt'] as const;

export function convertToleration(raw: ApiToleration): Toleration {
  return {
    key: optionalTextOf(raw.key, "a toleration's key") ?? '',
    operator: optionalOneOf(raw.operator, "a toleration's operator", TOLERATION_OPERATORS) ?? 'Equal',
    value: optionalTextOf(raw.value, "a toleration's value") ?? '',
    effect: optionalTextOf(raw.effect, "a toleration's effect") ?? '',
  };
}

function withPortsOf(container: ApiContainer, spec: ApiPodSpec, earlier: readonly HostPort[]): readonly HostPort[] {
  let ports = earlier;
  for (const raw of listOf(container.ports, "a container's ports")) {
    const declared = integerOf(raw.hostPort, 'hostPort') ?? 0;
    const port = declared === 0 && spec.hostNetwork ? (integerOf(raw.containerPort, 'containerPort') ?? 0) : declared;
    if (port <= 0) continue;
    const ip = optionalTextOf(raw.hostIP, 'hostIP') ?? '0.0.0.0';
    ports = [...ports, { ip, protocol: optionalTextOf(raw.protocol, 'protocol') ?? 'TCP', port }];
  }
  return ports;
}

function hostPortsOf(spec: ApiPodSpec): readonly HostPort[] {
  let ports: readonly HostPort[] = NONE;
  for (const container of spec.initContainers ?? NONE) {
    if (isSidecar(container)) ports = withPortsOf(container, spec, ports);
  }
  for (const container of spec.containers ?? NONE) ports = withPortsOf(container, spec, ports);
  return ports;
}

function unmodelledOf(spec: ApiPodSpec, status: ApiPodStatus | undefined): readonly string[] {
  // 1.35 called a pod's group its `workloadRef`.
  const gang = (spec.schedulingGroup ?? spec.workloadRef) ? ['gang scheduling'] : NONE;
  return status?.nodeAllocatableResourceClaimStatuses?.length ? [...gang, NODE_ALLOCATABLE_DEVICES] : gang;
}

function restartsAllContainers({ restartPolicyRules }: ApiContainer): boolean {
  return listOf(restartPolicyRules, 'restartPolicyRules').some(({ action }) => action === 'RestartAllContainers');
}

function hasBindMountOptions({ volumeMounts }: ApiContainer): boolean {
  return listOf(volumeMounts, 'volumeMounts').some(({ bindMountOptions }) => Boolean(bindMountOptions?.length));
}

function anyContainer({ containers, initContainers }: ApiPodSpec, test: (container: ApiContainer) => boolean): boolean {
  return containers?.some(test) === true || initContainers?.some(test) === true;
}

/** The features that the scheduler wants a node to declare: `nodedeclaredfeatures` in k8s.io/component-helpers. */
function featuresOf(spec: ApiPodSpec): readonly string[] | undefined {
  const features: string[] = [];
  if (anyContainer(spec, restartsAllContainers)) features.push('RestartAllContainersOnContainerExits');
  if (spec.hostNetwork && spec.hostUsers === false) features.push('UserNamespacesHostNetworkSupport');
  if (anyContainer(spec, hasBindMountOptions)) features.push('VolumeBindMountOptions');
  return features.length > 0 ? features : undefined;
}

/** `isPinned` is for a bound DaemonSet pod. Its node affinity names its node, and without that the pods share `needs`. */
export function convertNeeds(
  { metadata, status }: ApiPod,
  spec: ApiPodSpec,
  labels: Labels,
  isPinned: boolean,
): PodNeeds {
  const { affinity } = spec;
  // The API server has already merged a stored pod's `matchLabelKeys` into its affinity terms, so its labels are not
  // applied again. For spread constraints they are, because the scheduler does so too.
  const affinityLabels = metadata?.resourceVersion ? NO_LABELS : labels;
  return {
    requests: podRequests(spec, status),
    nodeSelector: labelsOf(spec.nodeSelector, 'spec.nodeSelector'),
    nodeAffinity: isPinned
      ? undefined
      : convertNodeSelector(affinity?.nodeAffinity?.requiredDuringSchedulingIgnoredDuringExecution),
    tolerations: mapList(spec.tolerations, 'spec.tolerations', convertToleration),
    hostPorts: hostPortsOf(spec),
    affinity: convertAffinityTerms(
      affinity?.podAffinity?.requiredDuringSchedulingIgnoredDuringExecution,
      affinityLabels,
    ),
    antiAffinity: convertAffinityTerms(
      affinity?.podAntiAffinity?.requiredDuringSchedulingIgnoredDuringExecution,
      affinityLabels,
    ),
    spread: convertSpread(spec.topologySpreadConstraints, labels),
    inlineDisks: inlineDisksOf(spec.volumes),
    features: featuresOf(spec),
    unmodelled: unmodelledOf(spec, status),
  };
}
