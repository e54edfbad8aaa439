import { setTimeout as sleep } from 'node:timers/promises';
import { vi } from 'vitest';
import { createClusterPort } from '../../lambda/kubernetes/cluster-adapter.js';
import { connectFromKubeconfig } from '../../lambda/kubernetes/connect.js';
import { rbacManifests } from '../../lambda/kubernetes/rbac.js';
import type { ControlPlane } from '../../sim/lab/control-plane.js';
import { SETTINGS } from './support.js';

export const REAL_CLOCK = { nowMs: Date.now, sleep };

/** A port that has only the printed role, once the server has taken that in. */
export async function portOn(plane: ControlPlane) {
  await plane.admin.apply(...rbacManifests(SETTINGS));
  const port = createClusterPort(
    connectFromKubeconfig({ path: plane.ebbtideIdentity.kubeconfigPath }),
    SETTINGS,
    REAL_CLOCK,
  );
  await vi.waitFor(() => port.readIdentity(), 30_000);
  return port;
}

/** `key` is a name, or `namespace/name`. */
export function apiObject(apiVersion: string, kind: string, key: string, fields: object = {}) {
  const [name, namespace] = key.split('/').reverse();
  return { apiVersion, kind, metadata: { name, namespace }, ...fields };
}

export async function createPod(
  { admin }: ControlPlane,
  name: string,
  { nodeName, phase, namespace = 'default' }: { nodeName?: string; phase?: string; namespace?: string } = {},
) {
  const pods = `/api/v1/namespaces/${namespace}/pods`;
  await admin.request('POST', pods, {
    metadata: { name, labels: { app: name } },
    spec: { nodeName, terminationGracePeriodSeconds: 10_800, containers: [{ name: 'c', image: 'i' }] },
  });
  const status = { phase, conditions: [{ type: 'Ready', status: 'True' }] };
  if (phase) await admin.request('PATCH', `${pods}/${name}/status`, { status });
}
