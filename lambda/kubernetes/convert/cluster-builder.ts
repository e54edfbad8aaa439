import type { Cluster } from '../../model/cluster.js';
import type { Node } from '../../model/node.js';
import { isFinished, type Pod } from '../../model/pod.js';
import { append, getOrAdd } from '../../scheduling/get-or-add.js';
import type { ApiObject, ApiPod } from './api-objects.js';
import { type Converted, type ConvertedByKind, isKind, type Kind, KINDS, malformedObject } from './kinds.js';
import { PriorityClasses } from './priority-classes.js';
import { Shelf } from './shelf.js';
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

/** Converts raw objects one by one, in any order, so that the caller can drop each. */
export class ClusterBuilder {
  private readonly shelves = new Map<Kind, Shelf<Converted[Kind]>>();
  private readonly priorityClasses = new PriorityClasses();
  /** The pods that do not state their priority, by the name of their class. */
  private readonly unadmitted = new Map<string, Converted[Kind][]>();

  /** `kind` is for the items of a typed list, which carry none. A repeated object replaces the earlier. */
  add(raw: ApiObject, kind: string | undefined = raw.kind): void {
    if (kind === 'PriorityClass') this.addPriorityClass(raw);
    if (kind === undefined || !isKind(kind) || !isOfGroup(raw, KINDS[kind].apiVersion)) return;
    const object = KINDS[kind].convert(raw);
    const shelf = getOrAdd(this.shelves, kind, () => new Shelf());
    shelf.put(raw.metadata?.namespace ?? 'default', raw.metadata?.name ?? '', object);
    if (kind !== 'Pod') return;
    const { spec }: ApiPod = raw;
    if (spec?.priority === undefined) append(this.unadmitted, spec?.priorityClassName ?? '', object);
  }

  build(): Cluster {
    const objects: ConvertedByKind = Object.fromEntries(
      [...this.shelves].map(([kind, shelf]) => [kind, shelf.contents()]),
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
    const classNames = new Map([...this.unadmitted].flatMap(([name, all]) => all.map((pod) => [pod, name])));
    return arrayOf(pods).map((pod) => {
      const className = classNames.get(pod);
      return className === undefined ? pod : this.priorityClasses.admit(pod, className);
    });
  }
}
