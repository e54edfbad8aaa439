import type { Cluster } from '../../../model/cluster.js';
import { append, filterEntries, getOrAdd } from '../../../model/collections.js';
import { isActive, typesOf, type Group } from '../../../model/group.js';
import type { DeviceTables } from '../../../model/memory.js';
import { hasTaint } from '../../../model/node-marks.js';
import { isKubeletReady, type Node } from '../../../model/node.js';
import { podKey, type Pod } from '../../../model/pod.js';
import { amountOf, hugePageBytes, type Resources } from '../../../model/resources.js';
import {
  DELETION_TAINT,
  INSTANCE_TYPE_LABEL,
  NODE_GROUP_LABEL,
  OS_LABEL,
  POD_ENI,
  ZONE_ID_LABEL,
  ZONE_LABEL,
} from '../../../model/well-known.js';
import type { PlanInput } from '../input.js';
import { agreedAmounts } from './agreement.js';
import { agreedDevices } from './device-tables.js';
import type { Evidence } from './evidence.js';
import { podSlotsOf, type NodeSetUp } from './modelled-node.js';

export function daemonSetKey(pod: Pod): string | undefined {
  if (pod.controller?.kind !== 'DaemonSet') return undefined;
  const { apiGroup, name } = pod.controller;
  return podKey({ namespace: pod.namespace, name: apiGroup === undefined ? name : `${apiGroup}/${name}` });
}

export interface TemplateInput extends PlanInput {
  readonly elsewhere: ClusterEvidence;
  /** The node features that any pod needs. */
  readonly wantedFeatures: () => readonly string[];
}

interface Sample {
  readonly node: Node;
  readonly isManaged: boolean;
  readonly isWindows: boolean;
}

/** What the whole cluster shows of any group's next node. */
export class ClusterEvidence {
  /** By zone name. */
  readonly zoneIds: Map<string, string>;
  /** A running pod of each DaemonSet, by `daemonSetKey`. It shows what admission adds. */
  readonly daemonPods = new Map<string, Pod>();
  readonly cni: Pick<NodeSetUp, 'hasPrefixDelegation' | 'hasPodEnis'>;
  private readonly samplesByType = new Map<string, Sample[]>();
  private readonly known = new Map<string, Evidence>();
  private readonly devicesByType = new Map<string, DeviceTables>();

  constructor({ nodes, pods, daemonSets }: Cluster, groups: readonly Group[]) {
    this.zoneIds = new Map(groups.flatMap(({ zoneIds = {} }) => Object.entries(zoneIds)));
    const members = new Map(
      groups.flatMap((group) => group.instances.map((instance) => [instance.id, { group, instance }] as const)),
    );
    for (const node of nodes) {
      if (node.setAside) continue;
      const { [ZONE_LABEL]: zone, [ZONE_ID_LABEL]: zoneId, [OS_LABEL]: operatingSystem } = node.labels;
      if (zone !== undefined && zoneId !== undefined) this.zoneIds.set(zone, zoneId);
      const member = members.get(node.instanceId ?? '');
      const typeName = member?.instance.typeName ?? node.labels[INSTANCE_TYPE_LABEL];
      const isLeaving = hasTaint(node, DELETION_TAINT) || (member && !isActive(member.instance));
      if (typeName === undefined || !isKubeletReady(node) || isLeaving) continue;
      const isManaged = member?.group.managed !== undefined || NODE_GROUP_LABEL in node.labels;
      append(this.samplesByType, typeName, { node, isManaged, isWindows: operatingSystem === 'windows' });
    }
    for (const pod of pods) {
      const key = pod.isDaemon && pod.nodeName !== undefined && !pod.setAside ? daemonSetKey(pod) : undefined;
      if (key === undefined) continue;
      const other = this.daemonPods.get(key);
      if (!other || other.createdAtMs < pod.createdAtMs) this.daemonPods.set(key, pod);
    }
    const cni = daemonSets.find((daemonSet) => daemonSet.cni)?.cni;
    this.cni = {
      hasPrefixDelegation: cni?.hasPrefixDelegation ?? this.showsPrefixDelegation(groups),
      hasPodEnis: cni?.hasPodEnis === true || nodes.some(({ allocatable }) => amountOf(allocatable, POD_ENI) > 0),
    };
  }

  /** What nodes of the type measure. Their pod slots count only where they are set up alike. */
  ofType(typeName: string, setUp: NodeSetUp): Evidence {
    const { isManaged, isWindows = false } = setUp;
    return getOrAdd(this.known, [typeName, isManaged, isWindows].join(), () => {
      const samples = (this.samplesByType.get(typeName) ?? []).filter((each) => each.isWindows === isWindows);
      const alike = samples.filter((each) => each.isManaged === isManaged);
      const nodes = (alike.length > 0 ? alike : samples).map(({ node }) => node);
      const isShared = (name: string, amount: number): boolean =>
        amount > 0 && (name === 'pods' ? alike.length > 0 : ['cpu', 'memory', POD_ENI].includes(name));
      const shared = (all: readonly Resources[]): Resources => filterEntries(agreedAmounts(all), isShared);
      return {
        source: 'cluster',
        capacity: shared(nodes.map(({ capacity }) => capacity)),
        allocatable: shared(
          nodes.map(({ allocatable }) => ({
            ...allocatable,
            memory: amountOf(allocatable, 'memory') + hugePageBytes(allocatable),
          })),
        ),
        attachLimits: agreedAmounts(
          samples.map(({ node }) => node.attachLimits).filter((limits) => Object.keys(limits).length > 0),
        ),
      };
    });
  }

  devicesOfType(typeName: string): DeviceTables {
    return getOrAdd(this.devicesByType, typeName, () =>
      agreedDevices((this.samplesByType.get(typeName) ?? []).map(({ node }) => node)),
    );
  }

  /** A managed node has more pod slots than its type has addresses. */
  private showsPrefixDelegation(groups: readonly Group[]): boolean {
    return [...new Map(groups.flatMap(typesOf).map((type) => [type.name, type])).values()].some((type) => {
      const addresses = podSlotsOf(type, { isEks: true, isManaged: false });
      return this.samplesByType
        .get(type.name)
        ?.some(
          ({ node, isManaged, isWindows }) => isManaged && !isWindows && amountOf(node.allocatable, 'pods') > addresses,
        );
    });
  }
}
