import type { Deployment } from '../model/deployment.js';
import type { Node, NodePatch } from '../model/node.js';
import type { Pod } from '../model/pod.js';
import type { Labels } from '../model/selector.js';
import { isoTime } from '../model/time.js';
import { RESTARTED_FOR_ANNOTATION } from '../model/well-known.js';
import type { ClusterEvent, EvictionResult, RestartResult } from '../ports/cluster.js';
import type { ApiClient } from './api-client.js';
import { collectionPath, objectPath } from './collections.js';
import { describeFailure, isDeferred, isSuccess, isTransient, messageOf } from './replies.js';
import type { KubernetesReply, KubernetesTransport } from './transport.js';

/** Cluster Autoscaler's name, so that alerts and dashboards that filter on it keep working. */
const EVENT_COMPONENT = 'cluster-autoscaler';
/** RBAC, an admission policy or webhook, or a Deployment that is gone. */
const RESTART_REFUSALS = [400, 403, 404, 422];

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

export async function markRestart(
  api: ApiClient,
  { namespace, name, resourceVersion }: Deployment,
  restartedFor: string | undefined,
): Promise<RestartResult> {
  const annotations = { [RESTARTED_FOR_ANNOTATION]: restartedFor ?? null };
  const body = { metadata: { resourceVersion }, spec: { template: { metadata: { annotations } } } };
  const path = `${objectPath('Deployment', name, namespace)}?fieldManager=ebbtide`;
  const reply = await api.send({ method: 'PATCH', path, body }, [409, ...RESTART_REFUSALS]);
  if (isSuccess(reply)) return { outcome: 'patched', message: '' };
  return { outcome: reply.status === 409 ? 'conflict' : 'refused', message: messageOf(reply) };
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

interface Status {
  readonly details?: { readonly causes?: readonly { readonly reason?: string; readonly message?: string }[] };
}

/** Sent once, even when deferred: the drain checks again whether it may evict. */
export async function evict(
  transport: KubernetesTransport,
  { namespace, name, uid }: Pod,
  gracePeriodSeconds: number | undefined,
): Promise<EvictionResult> {
  const body = {
    apiVersion: 'policy/v1',
    kind: 'Eviction',
    metadata: { namespace, name },
    deleteOptions: { preconditions: { uid }, ...(gracePeriodSeconds !== undefined && { gracePeriodSeconds }) },
  };
  return transport
    .send({ method: 'POST', path: `${objectPath('Pod', name, namespace)}/eviction`, body })
    .then(evictionResultOf, (error: unknown) => ({ outcome: 'retry', message: describeFailure(error) }));
}

function evictionResultOf(reply: KubernetesReply): EvictionResult {
  if (isSuccess(reply)) return { outcome: 'evicted', message: '' };
  const message = messageOf(reply);
  const causes = (reply.body as Status | undefined)?.details?.causes ?? [];
  const pdbCause = causes.find(({ reason }) => reason === 'DisruptionBudget');
  if (pdbCause) return { outcome: 'refused', message: pdbCause.message ?? message };
  // The namespace is being deleted, and that will soon delete the pod.
  if (causes.some(({ reason }) => reason === 'NamespaceTerminating')) return { outcome: 'retry', message };
  if (isDeferred(reply)) return { outcome: 'retry', message, retryAfterMs: reply.retryAfterMs };
  return { outcome: evictionOutcomeOf(reply.status, message), message };
}

function evictionOutcomeOf(status: number, message: string): EvictionResult['outcome'] {
  if (status === 404) return 'gone';
  // A conflict on anything but the UID is a race with another write to the PDB or the pod.
  if (status === 409) return message.includes('UID') ? 'gone' : 'retry';
  if (status === 500 && message.includes('more than one PodDisruptionBudget')) return 'refused';
  return isTransient(status) || status === 401 ? 'retry' : 'refused';
}
