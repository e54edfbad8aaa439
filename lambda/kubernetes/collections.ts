import type { Collection } from './api-client.js';
import { KINDS, type Kind } from './convert/kinds.js';

/** These kinds are listed across all namespaces. ConfigMaps, Leases and Deployments are read by name. */
export const LISTED_KINDS = [
  'Namespace',
  'Node',
  'Pod',
  'DaemonSet',
  'ReplicaSet',
  'ReplicationController',
  'StatefulSet',
  'Job',
  'PodDisruptionBudget',
  'PersistentVolumeClaim',
  'PersistentVolume',
  'StorageClass',
  'VolumeAttachment',
  'CSINode',
  'CSIDriver',
] as const satisfies readonly Kind[];

export const UNFINISHED_PODS = 'status.phase!=Succeeded,status.phase!=Failed';

export function collectionPath(kind: Kind, namespace?: string, apiVersion = KINDS[kind].apiVersion): string {
  const { plural } = KINDS[kind];
  const root = apiVersion === 'v1' ? '/api/v1' : `/apis/${apiVersion}`;
  return namespace === undefined ? `${root}/${plural}` : `${root}/namespaces/${namespace}/${plural}`;
}

/** Escapes the name, which may be a user's input. */
export function objectPath(kind: Kind, name: string, namespace?: string): string {
  return `${collectionPath(kind, namespace)}/${encodeURIComponent(name)}`;
}

/** The objects of a kind that belong in the model: all of them, except finished pods. */
export function collectionOf(kind: Kind): Collection {
  return { path: collectionPath(kind), ...(kind === 'Pod' && { fieldSelector: UNFINISHED_PODS }) };
}
