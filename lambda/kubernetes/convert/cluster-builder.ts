import type { Cluster } from '../../model/cluster.js';
import { append, getOrAdd } from '../../model/collections.js';
import type { Pod } from '../../model/pod.js';
import type { MayBeSetAside } from '../../model/set-aside.js';
import type { ApiObject, ApiPod, ApiPriorityClass } from './api-objects.js';
import { assembleCluster } from './assemble-cluster.js';
import { integerOf, nameOf } from './fields.js';
import { isKind, KINDS, type Converted, type ConvertedByKind, type Kind } from './kinds.js';
import { convertOrSetAside } from './salvage.js';

/** Stands for the global default class, which is what a pod that names no class gets. */
const DEFAULT_CLASS = '';

type PriorityClass = Pick<Pod, 'name' | 'priority' | 'mayPreempt'> & MayBeSetAside;

function convertPriorityClass(raw: ApiPriorityClass): PriorityClass {
  const priority = integerOf(raw.value, 'value') ?? 0;
  return { name: nameOf(raw), priority, mayPreempt: raw.preemptionPolicy !== 'Never' };
}

/** The objects of one kind, in the order in which they first came. */
class Listing {
  readonly objects: Converted[Kind][] = [];
  /** By namespace and then name, which costs much less than joining the two into a key. */
  private readonly positions = new Map<string, Map<string, number>>();

  /** An object with no name repeats no other. */
  put({ metadata }: ApiObject, object: Converted[Kind]): void {
    const byName = getOrAdd(this.positions, metadata?.namespace ?? 'default', () => new Map<string, number>());
    const name = metadata?.name;
    const position = name ? byName.get(name) : undefined;
    if (position !== undefined) this.objects[position] = object;
    else byName.set(name ?? '', this.objects.push(object) - 1);
  }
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

/** Converts raw objects one by one, in any order, so that the caller need not keep them. */
export class ClusterBuilder {
  private readonly objects = new Map<Kind, Listing>();
  private readonly priorityClasses = new Map<string, PriorityClass>();
  /** The pods that do not state their priority, by the name of their class. */
  private readonly podsWithoutPriority = new Map<string, Converted[Kind][]>();

  /**
   * Returns the converted object, if it is of a kind in use. A repeated object replaces the earlier one. `kind` is for
   * the items of a typed list, which carry none.
   */
  add(raw: ApiObject, kind: string | undefined = raw.kind): MayBeSetAside | undefined {
    if (kind === 'PriorityClass') return this.addPriorityClass(raw);
    if (kind === undefined || !isKind(kind) || !isOfGroup(raw, KINDS[kind].apiVersion)) return undefined;
    const object = KINDS[kind].convert(raw);
    getOrAdd(this.objects, kind, () => new Listing()).put(raw, object);
    if (kind !== 'Pod') return object;
    const { spec }: ApiPod = raw;
    if (spec?.priority === undefined)
      append(this.podsWithoutPriority, spec?.priorityClassName ?? DEFAULT_CLASS, object);
    return object;
  }

  build(): Cluster {
    const objects: ConvertedByKind = Object.fromEntries(
      [...this.objects].map(([kind, listing]) => [kind, listing.objects]),
    );
    const cluster = assembleCluster({ ...objects, Pod: this.withPriorities(objects.Pod) });
    const setAside = [...new Set(this.priorityClasses.values())].flatMap((each) => each.setAside ?? []);
    return setAside.length === 0 ? cluster : { ...cluster, setAside: [...(cluster.setAside ?? []), ...setAside] };
  }

  private addPriorityClass(raw: ApiPriorityClass): PriorityClass {
    const priorityClass = convertOrSetAside('PriorityClass', raw, { convert: convertPriorityClass });
    this.priorityClasses.set(priorityClass.name, priorityClass);
    if (raw.globalDefault) this.priorityClasses.set(DEFAULT_CLASS, priorityClass);
    return priorityClass;
  }

  /** Gives pods written by hand the priority that the API server's admission would give them. */
  private withPriorities(pods: Iterable<Pod> = []): Iterable<Pod> {
    if (this.priorityClasses.size === 0) return pods;
    const classByPod = new Map(
      [...this.podsWithoutPriority].flatMap(([name, all]) => all.map((pod) => [pod, this.priorityClasses.get(name)])),
    );
    return Array.from(pods, (pod) => {
      const found = classByPod.get(pod);
      return found ? { ...pod, priority: found.priority, mayPreempt: pod.mayPreempt && found.mayPreempt } : pod;
    });
  }
}
