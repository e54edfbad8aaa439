import type { Cluster } from '../../model/cluster.js';
import { hasResourceClaims, isWorkload, type PodNeeds } from '../../model/pod.js';
import type { NodeSelectorTerm } from '../../model/selector.js';
import type { DeviceClasses } from '../../scheduling/devices/classes.js';

/** Among the wanted names, it stands for the devices of any DRA driver. */
export const ANY_DEVICES = '#any-devices';

export function labelName(key: string, value: string): string {
  return `${key}=${value}`;
}

function namesInTerms(terms: readonly NodeSelectorTerm[] = []): string[] {
  return terms
    .flatMap(({ labels }) => labels)
    .flatMap(({ key, operator, values }) => (operator === 'In' ? values.map((value) => labelName(key, value)) : key));
}

function namesIn({ requests, nodeSelector, nodeAffinity, affinity, spread, features = [] }: PodNeeds): string[] {
  return [
    ...Object.keys(requests),
    ...features,
    ...Object.entries(nodeSelector).map(([key, value]) => labelName(key, value)),
    ...namesInTerms(nodeAffinity),
    ...[...affinity, ...spread].map(({ topologyKey }) => topologyKey),
  ];
}

/** The resources, features and node labels that any workload or volume asks for. A label is named with its value, where that matters. */
export function wantedNames(
  { pods, volumes, storageClasses, devices }: Cluster,
  { byResource }: DeviceClasses,
): Set<string> {
  const needs = new Set(pods.filter(isWorkload).map((pod) => pod.needs));
  const names = new Set([
    ...[...needs].flatMap(namesIn),
    ...volumes.flatMap(({ nodeAffinity }) => namesInTerms(nodeAffinity)),
    ...storageClasses.flatMap(({ allowedTopologies }) => namesInTerms(allowedTopologies)),
  ]);
  const wantsDevices =
    devices && (pods.some(hasResourceClaims) || [...byResource.keys()].some((name) => names.has(name)));
  return wantsDevices ? names.add(ANY_DEVICES) : names;
}

export function wantedFeatures({ pods }: Cluster): string[] {
  return [...new Set(pods.filter(({ needs }) => needs.features).flatMap(({ needs }) => needs.features ?? []))];
}
