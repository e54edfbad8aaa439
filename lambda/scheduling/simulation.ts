import type { Cluster } from '../model/cluster.js';
import type { Node } from '../model/node.js';
import { type Pod, podKey, type PodNeeds } from '../model/pod.js';
import { ChangeFeed } from './change-feed.js';
import { firstRejection, passesFilters } from './filters/all.js';
import type { Rejection, Subject } from './filters/filter.js';
import { getOrAdd } from './get-or-add.js';
import { Host, type Placement } from './host.js';
import { NodePool, type PoolContext } from './node-pool.js';
import { Profiles } from './profiles.js';
import { ResourceTable } from './resource-table.js';
import { Shapes } from './shapes.js';
import { suitabilityKey, suitsNode, volumesSuitNode } from './suits.js';
import { Topology } from './topology/topology.js';
import { UndoLog } from './undo-log.js';
import { VolumeState } from './volumes/volume-state.js';

export type { NodePool, Rejection };

/** A cluster in which pods and nodes can be moved about, judged by kube-scheduler's filters, and put back. */
export class Simulation {
  // A node that is rolled back leaves `undefined`: deleting and setting one key over and over makes a large Map slow.
  private readonly hosts = new Map<string, Host | undefined>();
  private readonly resources = new ResourceTable();
  private readonly undoLog = new UndoLog();
  private readonly changes = new ChangeFeed();
  private readonly topology: Topology;
  private readonly profiles: Profiles;
  private readonly storage: VolumeState;
  private readonly shapes: Shapes;
  private readonly poolContext: PoolContext;
  private latestSubject: Subject | undefined = undefined;

  /** Every node with its bound pods. Unbound pods, nominated ones included, are not placed. */
  constructor(cluster: Cluster) {
    this.topology = new Topology(cluster.namespaces, () =>
      [...this.hosts.values()].flatMap((host) => host?.node ?? []),
    );
    this.profiles = new Profiles(this.resources, (profile) => {
      this.topology.addProfile(profile);
    });
    this.storage = new VolumeState(cluster);
    this.shapes = new Shapes(cluster);
    const suitabilities = new Map<PodNeeds, string>();
    this.poolContext = {
      undoLog: this.undoLog,
      changes: this.changes,
      resources: this.resources,
      hostOf: (name): Host => this.hostOf(name),
      suitabilityOf: (needs): string => getOrAdd(suitabilities, needs, suitabilityKey),
    };
    for (const node of cluster.nodes) this.createHost(node);
    for (const pod of cluster.pods) {
      const host = pod.nodeName === undefined ? undefined : this.hosts.get(pod.nodeName);
      if (host !== undefined) this.attach(this.placementOf(pod, host), host.placements.length);
    }
    this.storage.noteAttachments((name) => this.hosts.get(name));
  }

  node(name: string): Node {
    return this.hostOf(name).node;
  }

  /** Bound and placed. Later moves leave the returned list as it is. */
  podsOn(name: string): readonly Pod[] {
    return this.hostOf(name).pods;
  }

  requestedOn(name: string, resourceName: string): number {
    return this.hostOf(name).requestedOf(this.resources.columnOf(resourceName));
  }

  /** The residents are forced on, and the same objects may serve many nodes. */
  addNode(node: Node, residents: readonly Pod[]): void {
    if (this.hosts.get(node.name) !== undefined) throw new Error(`The simulation already has a node ${node.name}`);
    const host = this.createHost(node);
    for (const pod of residents) this.attach(this.placementOf(pod, host), host.placements.length);
    this.undoLog.record(() => {
      for (let last = host.placements.at(-1); last; last = host.placements.at(-1)) {
        this.detach(last, host.placements.length - 1);
      }
      this.topology.countNode(node, -1);
      this.hosts.set(node.name, undefined);
      host.isPresent = false;
    });
  }

  updateNode(node: Node): void {
    const host = this.hostOf(node.name);
    const before = host.node;
    this.replaceNode(host, node);
    this.undoLog.record(() => {
      this.replaceNode(host, before);
    });
  }

  /** Runs no filter, and may overcommit. The pod's waiting claims get their volumes. */
  place(pod: Pod, nodeName: string): void {
    const placement = this.placementOf(pod, this.hostOf(nodeName));
    this.storage.planBindings(placement);
    this.append(placement);
  }

  /** As the scheduler counts a nominated pod: like `place`, but its claims stay unbound. */
  nominate(pod: Pod, nodeName: string): void {
    this.append(this.placementOf(pod, this.hostOf(nodeName), true));
  }

  unplace(pod: Pod, nodeName: string): void {
    const { placements } = this.hostOf(nodeName);
    let position = placements.findIndex((other) => other.pod === pod);
    if (position < 0) position = placements.findIndex((other) => other.pod.uid === pod.uid);
    const placement = placements[position];
    if (placement === undefined) throw new Error(`The pod ${podKey(pod)} is not on the node ${nodeName}`);
    this.detach(placement, position);
    this.undoLog.record(() => {
      this.attach(placement, position);
    });
  }

  /** A bound pod, once unplaced, is judged as its replacement would be. `needs.unmodelled` is the caller's to heed. */
  check(pod: Pod, nodeName: string): Rejection | undefined {
    return firstRejection(this.subjectOf(pod), this.hostOf(nodeName));
  }

  fits(pod: Pod, nodeName: string): boolean {
    return passesFilters(this.subjectOf(pod), this.hostOf(nodeName));
  }

  /** Whether the pod has affinity or anti-affinity terms, or is matched by those of a pod that is placed. */
  meetsPodAffinity(pod: Pod): boolean {
    const { rules, profile } = this.subjectOf(pod);
    return (
      rules.affinity.length + rules.antiAffinity.length > 0 ||
      profile.sets.some(({ repellers }) => repellers.some(({ tally }) => tally.occupiedDomains > 0))
    );
  }

  /** Only what no other pod can change. The node need not be in the simulation. */
  suits(pod: Pod, node: Node): boolean {
    return (
      suitsNode(pod.needs, node) && (pod.claims.length === 0 || volumesSuitNode(this.storage.catalog.of(pod), node))
    );
  }

  createPool(nodeNames: Iterable<string> = []): NodePool {
    return new NodePool(this.poolContext, nodeNames);
  }

  /** The first node, in the pool's order, that the pod fits. */
  findNode(pod: Pod, pool: NodePool): string | undefined {
    const subject = this.subjectOf(pod);
    return subject.volumes.faults.length > 0 ? undefined : pool.firstFit(subject)?.node.name;
  }

  /** Equal for pods that every filter judges alike. */
  shapeOf(pod: Pod): number {
    return this.shapes.of(pod, this.profiles.of(pod));
  }

  checkpoint(): number {
    return this.undoLog.checkpoint();
  }

  /** Undoes every change to nodes, pods and pools since the checkpoint. */
  rollback(checkpoint: number): void {
    this.undoLog.rollback(checkpoint);
  }

  private hostOf(name: string): Host {
    const host = this.hosts.get(name);
    if (host === undefined) throw new Error(`The simulation has no node ${name}`);
    return host;
  }

  private subjectOf(pod: Pod): Subject {
    if (this.latestSubject?.pod === pod) return this.latestSubject;
    const { storage } = this;
    const profile = this.profiles.of(pod);
    this.latestSubject = {
      pod,
      profile,
      rules: this.topology.rulesOf(profile),
      volumes: storage.catalog.of(pod),
      storage,
    };
    return this.latestSubject;
  }

  private placementOf(pod: Pod, host: Host, isNominee = false): Placement {
    return { pod, profile: this.profiles.of(pod), host, isNominee, slot: 0 };
  }

  private createHost(node: Node): Host {
    const host = new Host(node, this.resources.rowOf(node.allocatable));
    this.hosts.set(node.name, host);
    this.topology.countNode(node, 1);
    return host;
  }

  private replaceNode(host: Host, node: Node): void {
    this.topology.countHost(host, -1);
    host.node = node;
    host.allocatable = this.resources.rowOf(node.allocatable);
    this.topology.countHost(host, 1);
    this.changes.push(host);
  }

  private append(placement: Placement): void {
    const position = placement.host.placements.length;
    this.attach(placement, position);
    this.undoLog.record(() => {
      this.detach(placement, position);
    });
  }

  private attach(placement: Placement, position: number): void {
    placement.host.insert(placement, position);
    placement.profile.enlist(placement);
    this.count(placement, 1);
  }

  private detach(placement: Placement, position: number): void {
    placement.host.remove(placement, position);
    placement.profile.delist(placement);
    this.count(placement, -1);
  }

  private count(placement: Placement, step: 1 | -1): void {
    this.topology.countPod(placement, step);
    this.storage.countPod(placement, step);
    this.changes.push(placement.host);
  }
}
