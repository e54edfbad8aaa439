// Seeded clusters about DRA that a real API server accepts, with its gates for device taints and extended resources on.
import { Random } from '../../sim/random.js';
import { namespace, node, pod, type PodOptions, type RawObject, ZONE } from '../support/objects.js';
import {
  DEVICE_CLASSES,
  EXTENDED_GPU,
  EXTENDED_LARGE_GPU,
  EXTENDED_NIC,
  failingClaimSpec,
  overlappingClaimSpec,
  plainClaimSpec,
  randomClaimSpec,
} from './random-claim-specs.js';
import { type ClaimUse, NAMESPACE, RandomClaims } from './random-claims.js';
import { ZONES } from './random-constraints.js';
import { RandomSlices, upTo } from './random-slices.js';

/** Its invalid pool fails every pod that gets as far as its devices, so a taint keeps most pods off. */
const INVALID_NODE = 'invalid';

function randomNode(random: Random, name: string): RawObject {
  // None lists zero, for which only releases after 1.34 turn to DRA.
  const resources = random.chance(0.35) ? { [EXTENDED_GPU]: random.pick(['1', '2', '4']) } : undefined;
  return node(name, { cpu: random.pick(['2', '8', '8']), zone: random.pick(ZONES), resources });
}

/**
 * An init container that ends has its resource to itself, because only releases after 1.34 pass its devices on to the
 * containers that follow.
 */
function containersWith(random: Random, resourceNames: string[]) {
  const container = (name: string, resourceName?: string, restartPolicy?: string) => {
    const limits = resourceName && { [resourceName]: random.pick(['1', '1', '2']) };
    return { name, image: 'app', restartPolicy, resources: { limits } };
  };
  const forInit = random.chance(0.25) ? random.pick(resourceNames) : undefined;
  const lasting = () => random.pick(resourceNames.filter((name) => name !== forInit));
  return {
    containers: upTo(random.pick([1, 1, 2]), (index) => container(`main-${index}`, lasting())),
    initContainers: [
      ...(random.chance(0.3) ? [container('sidecar', lasting(), 'Always')] : []),
      ...(forInit ? [container('init', forInit)] : []),
    ],
  };
}

function podWith(name: string, uses: ClaimUse[], options: PodOptions): RawObject {
  const resourceClaims = uses.map(({ source }, index) => ({ name: `c${index}`, ...source }));
  const resourceClaimStatuses = uses.flatMap(({ source, generatedName }, index) =>
    'resourceClaimTemplateName' in source ? [{ name: `c${index}`, resourceClaimName: generatedName }] : [],
  );
  return pod(name, {
    ...options,
    spec: { ...options.spec, resourceClaims },
    status: resourceClaimStatuses.length > 0 ? { resourceClaimStatuses } : undefined,
  });
}

function randomPendingPod(random: Random, claims: RandomClaims, name: string, nodeNames: string[]): RawObject {
  const generated = (spec: object) => claims.generated(name, { spec });
  const ordinary = () => generated(randomClaimSpec(random));
  // An error on a node that another filter refuses first does not count.
  const nodeSelector = random.chance(0.25) ? { [ZONE]: random.pick(ZONES) } : undefined;
  const cpu = random.pick(['100m', '100m', '4']);
  const using = (uses: ClaimUse[], spec?: object) => podWith(name, uses, { cpu, spec: { nodeSelector, ...spec } });

  // A resource that some nodes list is asked for alone. Beside any other use of DRA, 1.34 wants devices for it there too.
  if (random.chance(0.08)) return using([], containersWith(random, [EXTENDED_GPU]));
  if (random.chance(0.08)) {
    return using(random.chance(0.4) ? [ordinary()] : [], containersWith(random, [EXTENDED_LARGE_GPU, EXTENDED_NIC]));
  }
  if (random.chance(0.08)) return using([generated(failingClaimSpec(random))]);
  if (random.chance(0.1)) return using([generated(overlappingClaimSpec(random))]);
  if (random.chance(0.04)) {
    return using([generated(plainClaimSpec('gpu', 1))], { tolerations: [{ key: INVALID_NODE, operator: 'Exists' }] });
  }
  if (random.chance(0.65)) return using([ordinary()]);
  const other = random.pick<() => ClaimUse>([
    ordinary,
    ordinary,
    ordinary,
    () => claims.shared(),
    () => claims.shared(),
    () => claims.shared(),
    () => claims.unusable(name),
    () => claims.unusable(name),
    () => claims.allocated(name, random.pick(nodeNames)!),
    // A status that names no claim says that the pod needs none.
    () => ({ source: { resourceClaimTemplateName: 'needless' } }),
  ])();
  return using(random.chance(0.6) ? [other, ordinary()] : [other]);
}

export function randomDeviceCluster(seed: number, pendingCount: number): RawObject[] {
  const random = new Random(seed, 'devices');
  const nodeNames = upTo(random.integer(5, 9), (index) => `n${index}`);
  const nodes = nodeNames.map((name) => randomNode(random, name));

  const slices = new RandomSlices(random);
  for (const name of nodeNames) slices.addNodePools(name);
  slices.addNetworkPools();
  for (let count = random.integer(0, 2); count > 0; count--) slices.addTaintRule(`rule-${count}`);
  if (random.chance(0.6)) {
    nodes.push(node(INVALID_NODE, { zone: random.pick(ZONES), taints: [`${INVALID_NODE}:NoSchedule`] }));
    slices.addInvalidPool(INVALID_NODE);
  }

  const claims = new RandomClaims(random, slices.devices);
  const bound = upTo(nodeNames.length, (index) => {
    const [name, { metadata, status }] = [`bound-${index}`, nodes[random.integer(0, nodeNames.length - 1)] as any];
    if (Number(status.allocatable[EXTENDED_GPU]) > 0 && random.chance(0.6)) {
      const containers = [{ name: 'main', image: 'app', resources: { limits: { [EXTENDED_GPU]: '1' } } }];
      return pod(name, { node: metadata.name, spec: { containers } });
    }
    return podWith(name, [claims.allocated(name, metadata.name)], { node: metadata.name });
  });
  const pending = upTo(pendingCount, (index) => randomPendingPod(random, claims, `pending-${index}`, nodeNames));

  const home = namespace(NAMESPACE, { 'resource.kubernetes.io/admin-access': 'true' });
  return [home, ...nodes, ...DEVICE_CLASSES, ...slices.objects, ...claims.objects, ...bound, ...pending];
}
