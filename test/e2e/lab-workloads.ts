import { ZONE_LABEL } from '../../lambda/model/well-known.js';
import { GPU_DRIVER } from '../../sim/cluster/device-requests.js';

export const WARM = 'example.com/warm';
/** A pod with this spec is Ready only once a test warms it up. */
export const COLD = { readinessGates: [{ conditionType: WARM }] };

export interface Workload {
  name: string;
  /** Its pods go only on nodes of this pool, which keeps scenarios on one cluster apart. */
  pool?: string;
  replicas?: number;
  millicores?: number;
  graceSeconds?: number;
  readyAfterSeconds?: number;
  podSpec?: object;
}

function controller(kind: string, workload: Workload, fields: object) {
  const { name, pool, millicores = 500, graceSeconds = 1, readyAfterSeconds, podSpec } = workload;
  const readinessProbe = { tcpSocket: { port: 80 }, initialDelaySeconds: readyAfterSeconds };
  const spec = {
    nodeSelector: pool === undefined ? undefined : { pool },
    terminationGracePeriodSeconds: graceSeconds,
    containers: [{ name: 'main', image: 'none', readinessProbe, resources: { requests: { cpu: `${millicores}m` } } }],
    ...podSpec,
  };
  const labels = { app: name };
  return {
    apiVersion: 'apps/v1',
    kind,
    metadata: { name },
    spec: { selector: { matchLabels: labels }, template: { metadata: { labels }, spec }, ...fields },
  };
}

export function deployment(workload: Workload) {
  return controller('Deployment', workload, { replicas: workload.replicas ?? 1 });
}

export function daemonSet(workload: Workload) {
  return controller('DaemonSet', workload, {});
}

/** Each of its pods has a volume. */
export function statefulSet(workload: Workload, storageClassName?: string) {
  const claim = { storageClassName, accessModes: ['ReadWriteOnce'], resources: { requests: { storage: '1Gi' } } };
  return controller('StatefulSet', workload, {
    replicas: workload.replicas ?? 1,
    podManagementPolicy: 'Parallel',
    volumeClaimTemplates: [{ metadata: { name: 'data' }, spec: claim }],
  });
}

export function budget(app: string, limit: { minAvailable: number } | { maxUnavailable: number }) {
  const spec = { ...limit, selector: { matchLabels: { app } } };
  return { apiVersion: 'policy/v1', kind: 'PodDisruptionBudget', metadata: { name: app }, spec };
}

export function spreadOverZones(app: string, minDomains: number) {
  const constraint = { maxSkew: 1, minDomains, topologyKey: ZONE_LABEL, whenUnsatisfiable: 'DoNotSchedule' };
  return { topologySpreadConstraints: [{ ...constraint, labelSelector: { matchLabels: { app } } }] };
}

export const GPU_CLASS = {
  apiVersion: 'resource.k8s.io/v1',
  kind: 'DeviceClass',
  metadata: { name: GPU_DRIVER },
  spec: { selectors: [{ cel: { expression: `device.driver == '${GPU_DRIVER}'` } }] },
};

export function gpuClaimTemplate(name: string, count: number, expression: string) {
  const exactly = { deviceClassName: GPU_DRIVER, count, selectors: [{ cel: { expression } }] };
  const spec = { spec: { devices: { requests: [{ name: 'gpus', exactly }] } } };
  return { apiVersion: 'resource.k8s.io/v1', kind: 'ResourceClaimTemplate', metadata: { name }, spec };
}
