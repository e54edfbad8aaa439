import { RESOURCE_CLAIMS, type HostPort, type PodNeeds, type Toleration } from '../../model/pod.js';
import type { Labels } from '../../model/selector.js';
import type { ApiContainer, ApiPod, ApiPodSpec, ApiToleration } from './api-objects.js';
import { integerOf, labelsOf, listOf, mapList, NO_LABELS, NONE, optionalOneOf, optionalTextOf } from './fields.js';
import { isSidecar, podRequests } from './pod-requests.js';
import { convertAffinityTerms, convertSpread } from './pod-topology.js';
import { inlineDisksOf } from './pod-volumes.js';
import { convertNodeSelector } from './selectors.js';

const TOLERATION_OPERATORS = ['Exists', 'Equal', 'Gt', 'Lt'] as const;

function convertToleration(raw: ApiToleration): Toleration {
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

function unmodelledOf(spec: ApiPodSpec): readonly string[] {
  return listOf(spec.resourceClaims, 'spec.resourceClaims').length > 0 ? [RESOURCE_CLAIMS] : NONE;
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
    unmodelled: unmodelledOf(spec),
  };
}
