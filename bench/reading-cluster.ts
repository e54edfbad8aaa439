import pMap from 'p-map';
import { batchesOf } from '../lambda/aws/batches.js';
import type { Settings } from '../lambda/config/settings.js';
import { rbacManifests } from '../lambda/kubernetes/rbac.js';
import { sumBy } from '../lambda/model/collections.js';
import type { ControlPlane } from '../sim/lab/control-plane.js';
import { asInLiveCluster } from './reading-objects.js';
import type { RawObject } from './workload-objects.js';

/** Within etcd's limits on a transaction: 128 operations and 1.5 MiB. */
const OBJECTS_PER_TRANSACTION = 100;
const ETCD_FOLDERS: Readonly<Record<string, string>> = { Node: 'minions', ReplicaSet: 'replicasets', Pod: 'pods' };
const SAMPLED_POD_COUNT = 500;

function putOf(object: RawObject): object {
  const { namespace, name } = object.metadata;
  const key = ['/registry', ETCD_FOLDERS[object.kind], namespace, name].filter(Boolean).join('/');
  return { requestPut: { key: btoa(key), value: btoa(JSON.stringify(asInLiveCluster(object))) } };
}

/** Straight into etcd: through the API each pod takes two requests, and a large cluster many minutes. */
export async function fillCluster(
  plane: ControlPlane,
  objects: readonly RawObject[],
  settings: Settings,
): Promise<void> {
  await plane.admin.apply(...rbacManifests(settings));
  const stored = objects.filter(({ kind }) => kind in ETCD_FOLDERS);
  for (const batch of batchesOf(stored, OBJECTS_PER_TRANSACTION)) {
    const body = JSON.stringify({ success: batch.map(putOf) });
    const response = await fetch(`${plane.etcdUrl}/v3/kv/txn`, { method: 'POST', body });
    const reply = await response.text();
    if (!response.ok) throw new Error(`etcd refused the workload: ${reply}`);
  }
}

/** A container restarts in a hundredth of the pods, and in another hundredth each round. */
export async function changePods(plane: ControlPlane, objects: readonly RawObject[], round: number): Promise<void> {
  const pods = objects.filter(({ kind }) => kind === 'Pod').filter((_, index) => index % 100 === round % 100);
  const status = { containerStatuses: [{ name: 'main', image: 'example.com/app', restartCount: round + 1 }] };
  const change = async (pod: RawObject): Promise<unknown> =>
    plane.admin.request('PATCH', `${await plane.admin.pathOf(pod)}/status`, { status });
  await pMap(pods, change, { concurrency: 8 });
}

/** As the API server sends them, in JSON. */
export async function meanPodBytes(plane: ControlPlane): Promise<number> {
  const { items } = await plane.admin.request<{ items: object[] }>('GET', `/api/v1/pods?limit=${SAMPLED_POD_COUNT}`);
  return sumBy(items, (pod) => JSON.stringify(pod).length) / items.length;
}
