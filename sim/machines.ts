import { isoTime, SECOND_MS } from '../lambda/model/time.js';
import type { EmbeddedAccount } from './account/account.js';
import type { CatalogType } from './account/catalog.js';
import type { SimGroup, SimInstance } from './account/types.js';
import type { EmbeddedCluster } from './cluster/cluster.js';
import { HOSTNAME, instanceIdOf, quantities, ZONE, type Size } from './cluster/facts.js';
import type { NodeObject, Strings, Taint } from './cluster/objects.js';
import { DeviceDrivers } from './device-drivers.js';
import { awaitsAgent, beforeAgent, startAgent } from './node-agent.js';

const JOIN_DELAY_MS = 25 * SECOND_MS;
const TEMPLATE_TAG = 'k8s.io/cluster-autoscaler/node-template/';
/** The share of memory that the firmware and the kernel leave. */
const VISIBLE_MEMORY_SHARE = 0.95;

function podSlots(type: CatalogType): number {
  return type.networkInterfaces * (type.addressesPerInterface - 1) + 2;
}

/** After what the EKS image reserves. */
export function allocatableOf(type: CatalogType): Size {
  const reservedMillicores = 60 + 10 + 5 * Math.min(2, type.vcpus - 2) + 2.5 * Math.max(0, type.vcpus - 4);
  return {
    millicores: type.vcpus * 1000 - reservedMillicores,
    memoryMib: Math.floor(type.memoryMib * VISIBLE_MEMORY_SHARE) - (255 + 11 * podSlots(type) + 100),
  };
}

function tagsUnder(group: SimGroup, kind: string): [string, string][] {
  const prefix = `${TEMPLATE_TAG}${kind}/`;
  return Object.entries(group.tags).flatMap(([key, value]): [string, string][] =>
    key.startsWith(prefix) ? [[key.slice(prefix.length), value]] : [],
  );
}

/** Of a node that has started. An embedded group's user data also sets the labels and taints that its tags announce. */
function labelsOf(group: SimGroup): Strings {
  const { managed, userData, agent } = group.spec;
  return {
    'kubernetes.io/os': 'linux',
    ...userData?.labels,
    ...agent?.labels,
    ...Object.fromEntries(tagsUnder(group, 'label')),
    ...(managed && { 'eks.amazonaws.com/nodegroup': managed.name, ...managed.labels }),
  };
}

export function taintsOf(group: SimGroup): Taint[] {
  const { taintKey } = group.spec.userData ?? {};
  const untagged: [string, string][] = taintKey === undefined ? [] : [[taintKey, ':NoSchedule']];
  return [...untagged, ...tagsUnder(group, 'taint')].map(([key, text]) => {
    const [value, effect = ''] = text.split(':');
    return { key, value, effect };
  });
}

export function nodeObject(
  name: string,
  instance: Pick<SimInstance, 'id' | 'type' | 'zone'>,
  group: SimGroup,
): NodeObject {
  const { type, zone } = instance;
  const hasDevicePlugin = type.gpus > 0 && group.spec.devices === undefined;
  const others = { pods: String(podSlots(type)), ...(hasDevicePlugin && { 'nvidia.com/gpu': String(type.gpus) }) };
  const capacity = { millicores: type.vcpus * 1000, memoryMib: Math.floor(type.memoryMib * VISIBLE_MEMORY_SHARE) };
  const labels = {
    ...labelsOf(group),
    [HOSTNAME]: name,
    [ZONE]: zone,
    'kubernetes.io/arch': type.architecture,
    'node.kubernetes.io/instance-type': type.name,
  };
  return {
    metadata: { name, labels },
    spec: { providerID: `aws:///${zone}/${instance.id}`, taints: taintsOf(group) },
    status: {
      capacity: { ...quantities(capacity), ...others },
      allocatable: { ...quantities(allocatableOf(type)), ...others },
      conditions: [],
    },
  };
}

/** Joins the account to the cluster: each instance that boots starts a kubelet. Nodes are named `GROUP-1`, `GROUP-2`... */
export class Machines {
  /** Instances that these groups launch never register. */
  readonly groupsWithBrokenUserData = new Set<string>();
  /** Names for the next nodes to join, as when an address is reused. */
  readonly reusedNames: string[] = [];
  readonly drivers: DeviceDrivers;
  private readonly joinCounts = new Map<string, number>();
  private readonly nodesByInstance = new Map<string, NodeObject>();
  private readonly instancesByName = new Map<string, SimInstance>();

  constructor(
    private readonly account: EmbeddedAccount,
    private readonly cluster: EmbeddedCluster,
  ) {
    this.drivers = new DeviceDrivers(cluster);
    account.on('instance-started', (instance) => {
      this.boot(instance);
    });
    account.on('instance-stopped', (instance) => {
      this.killKubelet(instance);
    });
    account.on('instance-terminating', (instance) => {
      this.killKubelet(instance);
    });
    account.on('instance-terminated', (instance) => {
      const node = this.nodeOf(instance);
      if (node) cluster.kubelets.retire(node);
    });
  }

  nodeOf(instance: SimInstance): NodeObject | undefined {
    const joined = this.nodesByInstance.get(instance.id);
    return joined && this.cluster.store.nodes.refresh(joined);
  }

  hasJoined(instance: SimInstance): boolean {
    return this.nodesByInstance.has(instance.id);
  }

  /** The latest instance to have had this node name, even if it is gone. */
  instanceNamed(nodeName: string): SimInstance {
    const instance = this.instancesByName.get(nodeName);
    if (instance === undefined) throw new Error(`No node has been named ${nodeName}`);
    return instance;
  }

  instanceOf(node: NodeObject): SimInstance | undefined {
    return this.account.instance(instanceIdOf(node));
  }

  killKubelet(instance: SimInstance): void {
    const node = this.nodeOf(instance);
    if (node) this.cluster.kubelets.kill(node);
  }

  join(instance: SimInstance, isEstablished: boolean): NodeObject {
    const count = (this.joinCounts.get(instance.group) ?? 0) + 1;
    this.joinCounts.set(instance.group, count);
    const name = this.reusedNames.shift() ?? `${instance.group}-${count}`;
    const group = this.account.group(instance.group);
    const started = nodeObject(name, instance, group);
    const registering = isEstablished ? started : beforeAgent(started, group);
    const creationTimestamp = isEstablished ? isoTime(instance.launchedAtMs) : undefined;
    const node = this.cluster.kubelets.register(
      { ...registering, metadata: { ...registering.metadata, creationTimestamp } },
      isEstablished,
    );
    if (!isEstablished) startAgent(this.cluster, node, group);
    this.drivers.install(node, instance, group);
    this.nodesByInstance.set(instance.id, node);
    this.instancesByName.set(name, instance);
    return node;
  }

  private boot(instance: SimInstance): void {
    if (this.groupsWithBrokenUserData.has(instance.group)) return;
    const { clock, timings } = this.account;
    if (clock.nowMs() - instance.launchedAtMs > timings.bootDelayMs + JOIN_DELAY_MS) {
      this.join(instance, true);
      return;
    }
    clock.schedule(JOIN_DELAY_MS, () => {
      if (instance.machineState !== 'running') return;
      const asleep = this.nodeOf(instance);
      if (!asleep) return void this.join(instance, false);
      this.cluster.kubelets.wake(asleep);
      const group = this.account.group(instance.group);
      if (awaitsAgent(asleep, group)) startAgent(this.cluster, asleep, group);
    });
  }
}
