import type { Cluster } from '../../model/cluster.js';
import type { Node } from '../../model/node.js';
import { isFinished, type Pod } from '../../model/pod.js';
import type { ApiObject, ApiPod } from './api-objects.js';
import { type Converted, type ConvertedByKind, isKind, type Kind, KINDS, malformedObject } from './kinds.js';
import { PriorityClasses } from './priority-classes.js';
import { markStorageCapacity } from './storage-capacity.js';

function arrayOf<Item>(items: Iterable<Item> = []): Item[] {
  return Array.from(items);
}

function nodesOf(objects: ConvertedByKind): Node[] {
  const limits = new Map(arrayOf(objects.CSINode).map(({ name, attachLimits }) => [name, attachLimits]));
  return arrayOf(objects.Node).map((node) => {
    const attachLimits = limits.get(node.name);
    return attachLimits === undefined ? node : { ...node, attachLimits };
  });
}

/** A kind that was not read is left out. */
export function assembleCluster(objects: ConvertedByKind): Cluster {
  const controllers = [objects.ReplicaSet, objects.ReplicationController, objects.StatefulSet, objects.Job];
  const cluster: Cluster = {
    namespaces: arrayOf(objects.Namespace),
    nodes: nodesOf(objects),
    pods: arrayOf(objects.Pod).filter((pod) => !isFinished(pod)),
    daemonSets: arrayOf(objects.DaemonSet),
    controllers: controllers.some(Boolean) ? controllers.flatMap((ofKind) => arrayOf(ofKind)) : undefined,
    budgets: arrayOf(objects.PodDisruptionBudget),
    claims: arrayOf(objects.PersistentVolumeClaim),
    volumes: arrayOf(objects.PersistentVolume),
    storageClasses: arrayOf(objects.StorageClass),
    volumeAttachments: arrayOf(objects.VolumeAttachment),
    configMaps: arrayOf(objects.ConfigMap),
    leases: arrayOf(objects.Lease),
  };
  return markStorageCapacity(cluster, arrayOf(objects.CSIDriver));
}

/** Custom resources reuse kinds: Volcano has a `Job`, Longhorn a `Node`. */
function isOfGroup(raw: ApiObject, apiVersion: string): boolean {
  const groupOf = (text: string): string => text.slice(0, text.indexOf('/') + 1);
  return (
    typeof raw.apiVersion !== 'string' ||
    raw.apiVersion === apiVersion ||
    groupOf(raw.apiVersion) === groupOf(apiVersion)
  );
}

/** Objects by namespace, then by name, which saves building a key for each. */
class Shelf<Model> {
  private readonly positions = new Map<string, Map<string | undefined, number>>();
  readonly objects: Model[] = [];

  /** Returns the object's position. */
  put({ metadata }: ApiObject, object: Model): number {
    const namespace = metadata?.namespace ?? 'default';
    let byName = this.positions.get(namespace);
    if (byName === undefined) this.positions.set(namespace, (byName = new Map<string | undefined, number>()));
    const position = byName.get(metadata?.name) ?? this.objects.length;
    byName.set(metadata?.name, position);
    this.objects[position] = object;
    return position;
  }
}

/** Converts raw objects one by one, in any order, so that the caller can drop each. */
export class ClusterBuilder {
  private readonly shelves = new Map<Kind, Shelf<Converted[Kind]>>();
  private readonly priorityClasses = new PriorityClasses();
  /** By a pod's position: its class name, or `undefined` when it states its priority. */
  private readonly priorityClassNames: (string | undefined)[] = [];

  /** `kind` is for the items of a typed list, which carry none. A repeated object replaces the earlier. */
  add(raw: ApiObject, kind: string | undefined = raw.kind): void {
    if (kind === 'PriorityClass') this.addPriorityClass(raw);
    if (kind === undefined || !isKind(kind) || !isOfGroup(raw, KINDS[kind].apiVersion)) return;
    const object = KINDS[kind].convert(raw);
    let shelf = this.shelves.get(kind);
    if (shelf === undefined) this.shelves.set(kind, (shelf = new Shelf()));
    const position = shelf.put(raw, object);
    if (kind !== 'Pod') return;
    const { spec }: ApiPod = raw;
    this.priorityClassNames[position] = spec?.priority === undefined ? (spec?.priorityClassName ?? '') : undefined;
  }

  build(): Cluster {
    const objects: ConvertedByKind = Object.fromEntries(
      [...this.shelves].map(([kind, shelf]) => [kind, shelf.objects]),
    );
    return assembleCluster({ ...objects, Pod: this.admitted(objects.Pod) });
  }

  private addPriorityClass(raw: ApiObject): void {
    try {
      this.priorityClasses.add(raw);
    } catch (cause) {
      throw malformedObject('PriorityClass', raw, cause);
    }
  }

  private admitted(pods: Iterable<Pod> | undefined): Iterable<Pod> | undefined {
    if (this.priorityClasses.isEmpty) return pods;
    return arrayOf(pods).map((pod, position) => {
      const className = this.priorityClassNames[position];
      return className === undefined ? pod : this.priorityClasses.admit(pod, className);
    });
  }
}
