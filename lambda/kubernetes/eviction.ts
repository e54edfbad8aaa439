import type { Pod } from '../model/pod.js';
import type { EvictionResult } from '../ports/cluster.js';
import { objectPath } from './collections.js';
import { describeFailure, isSuccess, isTransient, messageOf } from './replies.js';
import type { KubernetesReply, KubernetesTransport } from './transport.js';

interface Status {
  readonly details?: { readonly causes?: readonly { readonly reason?: string; readonly message?: string }[] };
}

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
    .then(classify, (error: unknown) => ({ outcome: 'retry', message: describeFailure(error) }));
}

function classify(reply: KubernetesReply): EvictionResult {
  if (isSuccess(reply)) return { outcome: 'evicted', message: '' };
  const message = messageOf(reply);
  const causes = (reply.body as Status | undefined)?.details?.causes ?? [];
  const budget = causes.find(({ reason }) => reason === 'DisruptionBudget');
  if (budget) return { outcome: 'refused', message: budget.message ?? message };
  // The namespace's own deletion is about to take the pod.
  if (causes.some(({ reason }) => reason === 'NamespaceTerminating')) return { outcome: 'retry', message };
  return { outcome: outcomeOf(reply.status, message), message };
}

function outcomeOf(status: number, message: string): EvictionResult['outcome'] {
  if (status === 404) return 'gone';
  // A conflict on anything but the UID is a race for the budget, or with a write to the pod.
  if (status === 409) return message.includes('UID') ? 'gone' : 'retry';
  if (status === 500 && message.includes('more than one PodDisruptionBudget')) return 'refused';
  return isTransient(status) || status === 401 ? 'retry' : 'refused';
}
