import type { Node, NodePatch } from '../model/node.js';
import type { Labels } from '../model/selector.js';
import { isoTime } from '../model/time.js';
import type { ClusterEvent } from '../ports/cluster.js';
import type { ApiClient } from './api-client.js';
import { collectionPath, objectPath } from './collections.js';

/** Cluster Autoscaler's, so that alerts and dashboards that filter on it keep working. */
const EVENT_COMPONENT = 'cluster-autoscaler';

export async function patchNode(
  api: ApiClient,
  { name, resourceVersion }: Node,
  { labels, annotations, taints, isCordoned }: NodePatch,
): Promise<'patched' | 'conflict' | 'gone'> {
  const body = {
    metadata: { resourceVersion, ...(labels && { labels }), ...(annotations && { annotations }) },
    spec: { ...(taints && { taints }), ...(isCordoned !== undefined && { unschedulable: isCordoned }) },
  };
  const { status } = await api.send({ method: 'PATCH', path: objectPath('Node', name), body }, [404, 409]);
  if (status === 404) return 'gone';
  return status === 409 ? 'conflict' : 'patched';
}

export async function recordEvent(api: ApiClient, event: ClusterEvent, nowMs: number): Promise<void> {
  const { subject, type, reason, message } = event;
  const namespace = subject.namespace ?? 'default';
  const body = {
    apiVersion: 'v1',
    kind: 'Event',
    metadata: { namespace, generateName: `${subject.name}-` },
    involvedObject: { apiVersion: 'v1', ...subject },
    type,
    reason,
    message,
    source: { component: EVENT_COMPONENT },
    reportingComponent: EVENT_COMPONENT,
    firstTimestamp: isoTime(nowMs),
    lastTimestamp: isoTime(nowMs),
    count: 1,
  };
  await api.send({ method: 'POST', path: `/api/v1/namespaces/${namespace}/events`, body });
}

export async function writeConfigMap(
  api: ApiClient,
  metadata: { readonly namespace: string; readonly name: string; readonly annotations: Labels },
  data: Labels,
): Promise<void> {
  const body = { apiVersion: 'v1', kind: 'ConfigMap', metadata, data };
  const { namespace, name } = metadata;
  const { status } = await api.send({ method: 'PUT', path: objectPath('ConfigMap', name, namespace), body }, [404]);
  if (status === 404) await api.send({ method: 'POST', path: collectionPath('ConfigMap', namespace), body });
}
