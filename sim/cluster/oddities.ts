import type { Collection } from './collection.js';
import { mergePatch } from './merge-patch.js';
import type { ApiObject } from './objects.js';
import type { ObjectStore } from './store.js';

/** A value that Ebbtide cannot understand, in a field that the embedded cluster does not act on. */
export interface Oddity {
  readonly resource: string;
  readonly path: readonly string[];
  readonly value: string;
}

/** The API server accepts this quantity. */
export const VAST = '10e399';
/** Stands for an enum value of a later release. */
export const NOVEL = 'SomethingNew';

/** By kind. */
const ODDITIES = {
  Pod: { resource: 'pods', path: ['spec', 'overhead', 'memory'], value: VAST },
  Node: { resource: 'nodes', path: ['status', 'allocatable', 'example.com/widgets'], value: VAST },
  PodDisruptionBudget: { resource: 'poddisruptionbudgets', path: ['spec', 'unhealthyPodEvictionPolicy'], value: NOVEL },
  PersistentVolumeClaim: {
    resource: 'persistentvolumeclaims',
    path: ['spec', 'resources', 'requests', 'storage'],
    value: VAST,
  },
  PersistentVolume: { resource: 'persistentvolumes', path: ['spec', 'capacity', 'storage'], value: VAST },
  StorageClass: { resource: 'storageclasses', path: ['volumeBindingMode'], value: NOVEL },
  DaemonSet: { resource: 'daemonsets', path: ['spec', 'template', 'spec', 'preemptionPolicy'], value: NOVEL },
  StatefulSet: { resource: 'statefulsets', path: ['spec', 'podManagementPolicy'], value: NOVEL },
} as const satisfies Record<string, Oddity>;

export type OddKind = keyof typeof ODDITIES;

export const ODD_KINDS = Object.keys(ODDITIES) as OddKind[];

export function collectionOf(store: ObjectStore, kind: OddKind): Collection<ApiObject> {
  const collection = store.served(ODDITIES[kind].resource);
  if (collection === undefined) throw new Error(`The embedded cluster has no ${kind}`);
  return collection;
}

function valueIn(object: ApiObject, kind: OddKind): unknown {
  const { path }: Oddity = ODDITIES[kind];
  return path.reduce<unknown>((parent, key) => (parent as Record<string, unknown> | undefined)?.[key], object);
}

function withValue(object: ApiObject, kind: OddKind, value: unknown): ApiObject {
  const { path }: Oddity = ODDITIES[kind];
  const patch = path.reduceRight((child, key) => ({ [key]: child }), value ?? null);
  return mergePatch(object, patch) as ApiObject;
}

export function isOdd(object: ApiObject, kind: OddKind): boolean {
  return valueIn(object, kind) === ODDITIES[kind].value;
}

/** Gives the object the odd value of its kind, and returns a function that takes it back. */
export function makeOdd(store: ObjectStore, kind: OddKind, key: string): () => void {
  const collection = collectionOf(store, kind);
  const object = collection.get(key);
  if (object === undefined) throw new Error(`No ${kind} is named ${key}`);
  if (isOdd(object, kind)) return () => undefined;
  collection.put(withValue(object, kind, ODDITIES[kind].value));
  return () => {
    const latest = collection.refresh(object);
    if (latest) collection.put(withValue(latest, kind, valueIn(object, kind)));
  };
}

/** An odd claim that no pod uses, as anyone may create. */
export function addOddClaim(store: ObjectStore, name: string): void {
  store.persistentvolumeclaims.put({
    metadata: { name, namespace: 'default' },
    spec: { storageClassName: '', accessModes: ['ReadWriteOnce'] },
    status: { phase: 'Pending' },
  });
  makeOdd(store, 'PersistentVolumeClaim', `default/${name}`);
}
