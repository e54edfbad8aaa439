// Seeded clusters that a real API server accepts, dense enough that every filter has something to refuse.
import { Random } from '../../sim/random.js';
import { csiNode, EBS, HOSTNAME, namespace, node, pod, type RawObject, ZONE } from '../support/objects.js';
import {
  NAMESPACES,
  RACK,
  randomConstraints,
  randomPodLabels,
  randomSpreadConstraints,
  ZONES,
} from './random-constraints.js';
import { DEVICE, randomResize, randomResources } from './random-resources.js';
import { EBS_ZONE, OTHER_DRIVER, RandomStorage } from './random-storage.js';

const TAINTS = ['team=a:NoSchedule', 'team=b:NoExecute', 'spot:NoSchedule', 'soft:PreferNoSchedule'] as const;
const FAR_FUTURE = '2100-01-01T00:00:00Z';

function randomNode(random: Random, name: string, taintChance: number): RawObject[] {
  const zone = random.pick(ZONES);
  const hasDriver = random.chance(0.9);
  const labels = {
    [HOSTNAME]: name,
    ...(random.chance(0.9) && { [ZONE]: zone }),
    ...(random.chance(0.8) && { [RACK]: random.pick(['1', '2', '3', '10']) }),
    ...(random.chance(0.6) && { disk: random.pick(['ssd', 'hdd', '']) }),
    ...(random.chance(0.3) && { 'topology.kubernetes.io/region': random.pick(['us-east-1', 'us-west-2']) }),
    ...(hasDriver && { [EBS_ZONE]: zone }),
  };
  const raw = node(name, {
    cpu: random.pick(['2', '3920m', '8', '16']),
    memory: random.pick(['4Gi', '8G', '16Gi', '64Gi']),
    pods: random.pick([4, 8, 110, 110, 110]),
    resources: {
      'ephemeral-storage': random.pick(['10Gi', '40Gi']),
      ...(random.chance(0.6) && { [DEVICE]: random.pick(['1', '4']) }),
      ...(random.chance(0.6) && { 'hugepages-2Mi': random.pick(['64Mi', '256Mi']) }),
    },
    taints: TAINTS.filter(() => random.chance(taintChance)),
    cordoned: random.chance(0.08),
    metadata: { labels },
  });
  if (!hasDriver) return [raw];
  const drivers = [EBS, OTHER_DRIVER].map((driver) => ({
    name: driver,
    nodeID: name,
    allocatable: random.chance(0.85) ? { count: random.integer(1, 4) } : undefined,
  }));
  const annotations = { 'storage.alpha.kubernetes.io/migrated-plugins': 'kubernetes.io/aws-ebs' };
  return [raw, { ...csiNode(name, 0, { annotations }), spec: { drivers } }];
}

/** `nominee-*` pods are nominated to a node, and gated so that the scheduler leaves the nomination standing. */
export function randomCluster(seed: number, pendingCount: number): RawObject[] {
  const random = new Random(seed, 'cluster');
  const nodeNames = Array.from({ length: random.integer(4, 10) }, (_, index) => `n${index}`);
  const isAboutSpread = seed % 4 === 0;
  const storage = new RandomStorage(random, nodeNames);

  const randomPod = (name: string, role: 'bound' | 'nominee' | 'pending'): RawObject => {
    const inNamespace = random.chance(0.7) ? 'default' : random.pick(NAMESPACES);
    const nodeName = random.pick(nodeNames);
    const isBound = role === 'bound';
    const resources = randomResources(random);
    const isResizable = !isAboutSpread && !resources.resources;
    return pod(`${inNamespace}/${name}`, {
      labels: randomPodLabels(random),
      node: isBound ? nodeName : undefined,
      deletedAt: isBound && random.chance(0.1) ? FAR_FUTURE : undefined,
      spec: {
        ...(isAboutSpread
          ? randomSpreadConstraints(random)
          : {
              ...resources,
              ...randomConstraints(random, nodeNames, isBound),
              volumes: storage.volumesFor(inNamespace, name, isBound),
            }),
        priority: random.pick([0, 0, 10, 100]),
        terminationGracePeriodSeconds: 3600,
        schedulingGates: role === 'nominee' ? [{ name: 'example.com/hold' }] : undefined,
      },
      status: {
        ...(isBound && isResizable && random.chance(0.3) && randomResize(random, resources)),
        ...(isBound && random.chance(0.05) && { phase: random.pick(['Succeeded', 'Failed']) }),
        ...(role === 'nominee' && { nominatedNodeName: nodeName }),
      },
    });
  };
  const many = (role: Parameters<typeof randomPod>[1], count: number) =>
    Array.from({ length: count }, (_, index) => randomPod(`${role}-${index}`, role));

  const nodes = nodeNames.flatMap((name) => randomNode(random, name, isAboutSpread ? 0.15 : 0.04));
  const pods = [
    ...many('bound', nodeNames.length * (isAboutSpread ? 6 : random.integer(1, 4))),
    ...many('nominee', random.pick([0, 3, 8])),
    ...many('pending', pendingCount),
  ];
  const namespaces = NAMESPACES.map((name) => namespace(name, { tier: random.pick(['dev', 'prod']) }));
  return [...namespaces, ...nodes, ...storage.objects, ...pods];
}
