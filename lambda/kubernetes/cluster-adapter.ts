import type { Deployment } from '../model/deployment.js';
import type { Pod } from '../model/pod.js';
import type { ClusterPort } from '../ports/cluster.js';
import type { Clock } from '../ports/services.js';
import { ApiClient, type Versioned } from './api-client.js';
import type { ClockLag } from './clock-lag.js';
import { ClusterReader, type ClusterSettings, type ReadingOptions } from './cluster-reader.js';
import { collectionPath, objectPath, UNFINISHED_PODS } from './collections.js';
import { KINDS } from './convert/kinds.js';
import { isSuccess, KubernetesError } from './replies.js';
import { findRestartPolicyFault } from './restart-policy-fault.js';
import type { KubernetesTransport } from './transport.js';
import { readWorkload } from './workload-reader.js';
import { evict, markRestart, patchNode, recordEvent, writeConfigMap } from './writes.js';

/** Keep the port for the life of the process: it caches the objects, so that `readCluster` fetches only changes. */
export function createClusterPort(
  transport: KubernetesTransport,
  settings: ClusterSettings,
  clock: Clock,
  options: ReadingOptions = {},
): ClusterPort {
  const api = new ApiClient(transport, clock);
  const reader = new ClusterReader(api, settings, clock, options);
  const { lag } = api;
  const listPods = async (fieldSelector: string, namespace?: string): Promise<readonly Pod[]> =>
    lag.correctPods(await reader.list('Pod', { path: collectionPath('Pod', namespace), fieldSelector }));
  return {
    beginInvocation: (timeLeftMs) => void (api.timeLeftMs = timeLeftMs),
    readCluster: async () => lag.correctCluster(await reader.readCluster()),
    readIdentity: () => readIdentity(reader, lag),
    readNode: async (name) => {
      const node = await reader.get('Node', name);
      return node && lag.correctNodes([node])[0];
    },
    listNodes: async () => lag.correctNodes(await reader.list('Node')),
    // A list, since RBAC grants no `get` on pods.
    readPod: async (namespace, name) => (await listPods(`metadata.name=${name}`, namespace))[0],
    listPodsOn: (nodeName) => listPods(`spec.nodeName=${nodeName}`),
    listUnboundPods: () => listPods(`${UNFINISHED_PODS},spec.nodeName=`),
    listPvcs: (namespace) =>
      reader.list('PersistentVolumeClaim', { path: collectionPath('PersistentVolumeClaim', namespace) }),
    listResourceClaims: (namespace) =>
      reader.list('ResourceClaim', { path: collectionPath('ResourceClaim', namespace) }).catch((error: unknown) => {
        if (error instanceof KubernetesError && (error.status === 403 || error.status === 404)) return [];
        throw error;
      }),
    listPdbs: (namespace) =>
      reader.list('PodDisruptionBudget', { path: collectionPath('PodDisruptionBudget', namespace) }),
    // The API has no field selector for an attachment's node.
    listVolumeAttachments: async (nodeName) =>
      (await reader.list('VolumeAttachment')).filter((attachment) => attachment.nodeName === nodeName),
    readWorkload: async (pod) => {
      const objects = await readWorkload(api, pod);
      return { ...objects, pods: lag.correctPods(objects.pods) };
    },
    readDeployment: (namespace, name) => readDeployment(api, namespace, name),
    findRestartPolicyFault: async () => (await findRestartPolicyFault(api, settings.namespace))?.message,
    readConfigMap: (name) => reader.get('ConfigMap', name, settings.namespace),

    patchNode: (node, patch) => patchNode(api, node, patch),
    evict: (pod, gracePeriodSeconds) => evict(transport, pod, gracePeriodSeconds),
    markRestart: (deployment, restartedFor) => markRestart(api, deployment, restartedFor),
    recordEvent: (event) => recordEvent(api, event, clock.nowMs()),
    writeConfigMap: (name, data, annotations = {}) =>
      writeConfigMap(api, { namespace: settings.namespace, name, annotations }, data),
  };
}

async function readDeployment(api: ApiClient, namespace: string, name: string): Promise<Deployment | undefined> {
  const reply = await api.read({ method: 'GET', path: objectPath('Deployment', name, namespace) }, [403, 404]);
  return isSuccess(reply) ? KINDS.Deployment.convert(reply.body as Versioned) : undefined;
}

async function readIdentity(reader: ClusterReader, lag: ClockLag): ReturnType<ClusterPort['readIdentity']> {
  const [namespace, lease] = await Promise.all([reader.get('Namespace', 'kube-system'), reader.leaderLease()]);
  if (!namespace) throw new Error('The server has no kube-system namespace: is it a Kubernetes API server?');
  return { uid: namespace.uid, lease: lease && lag.correctLease(lease) };
}
