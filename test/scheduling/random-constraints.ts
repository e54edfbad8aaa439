import type { Random } from '../../sim/random.js';
import { HOSTNAME, required, ZONE } from '../support/objects.js';

export const NAMESPACES = ['default', 'shop', 'batch'] as const;
export const ZONES = ['us-east-1a', 'us-east-1b', 'us-east-1c'] as const;
export const RACK = 'example.com/rack';
const APPS = ['web', 'db', 'cache'] as const;
const TOPOLOGY_KEYS = [HOSTNAME, ZONE, RACK] as const;

export function oneOrTwo<Item>(random: Random, create: () => Item): Item[] {
  return random.chance(0.7) ? [create()] : [create(), create()];
}

export function randomPodLabels(random: Random): Record<string, string> {
  return {
    ...(random.chance(0.9) && { app: random.pick(APPS) }),
    ...(random.chance(0.7) && { revision: random.pick(['1', '2']) }),
  };
}

function randomPodSelector(random: Random) {
  if (random.chance(0.65)) return { matchLabels: { app: random.pick(APPS) } };
  const expression = (operator: string, values?: string[]) => ({
    matchExpressions: [{ key: 'app', operator, values }],
  });
  return random.pick([
    undefined,
    {},
    expression('In', ['web', 'db']),
    expression('NotIn', [random.pick(APPS)]),
    expression('Exists'),
    expression('DoesNotExist'),
  ]);
}

function randomAffinityTerm(random: Random, topologyKey: string) {
  const labelSelector = randomPodSelector(random);
  return {
    topologyKey,
    labelSelector,
    namespaces: random.chance(0.2) ? [random.pick(NAMESPACES)] : undefined,
    namespaceSelector: random.chance(0.25) ? random.pick([{}, { matchLabels: { tier: 'prod' } }]) : undefined,
    ...(labelSelector &&
      random.chance(0.3) && { [random.pick(['matchLabelKeys', 'mismatchLabelKeys'])]: ['revision'] }),
  };
}

function randomSpread(random: Random, topologyKey: string) {
  const labelSelector = randomPodSelector(random);
  const isHard = random.chance(0.9);
  return {
    topologyKey,
    labelSelector,
    maxSkew: random.pick([1, 1, 1, 2]),
    whenUnsatisfiable: isHard ? 'DoNotSchedule' : 'ScheduleAnyway',
    minDomains: isHard && random.chance(0.35) ? random.integer(1, 5) : undefined,
    matchLabelKeys: labelSelector && random.chance(0.3) ? ['revision'] : undefined,
    nodeAffinityPolicy: random.pick([undefined, 'Honor', 'Ignore']),
    nodeTaintsPolicy: random.pick([undefined, 'Honor', 'Ignore']),
  };
}

function randomSpreads(random: Random) {
  return [...new Set(oneOrTwo(random, () => random.pick(TOPOLOGY_KEYS)))].map((key) => randomSpread(random, key));
}

function randomNodeTerm(random: Random, nodeNames: string[]) {
  if (random.chance(0.05)) return {};
  const expression = () =>
    random.pick([
      { key: ZONE, operator: random.pick(['In', 'NotIn']), values: oneOrTwo(random, () => random.pick(ZONES)) },
      { key: 'disk', operator: random.pick(['Exists', 'DoesNotExist']) },
      { key: 'disk', operator: random.pick(['In', 'NotIn']), values: [random.pick(['ssd', ''])] },
      { key: RACK, operator: random.pick(['Gt', 'Lt']), values: [random.pick(['2', '3'])] },
    ]);
  const byName = { key: 'metadata.name', operator: random.pick(['In', 'NotIn']), values: [random.pick(nodeNames)] };
  return {
    matchExpressions: random.chance(0.85) ? oneOrTwo(random, expression) : undefined,
    matchFields: random.chance(0.25) ? [byName] : undefined,
  };
}

function randomToleration(random: Random) {
  return random.pick([
    { operator: 'Exists' },
    { operator: 'Exists', effect: 'NoSchedule' },
    { key: 'team', operator: 'Exists' },
    { key: 'team', value: random.pick(['a', 'b']), effect: random.pick([undefined, 'NoSchedule', 'NoExecute']) },
    { key: 'spot', operator: 'Equal' },
    { key: 'node.kubernetes.io/unschedulable', operator: 'Exists', effect: random.pick(['NoSchedule', 'NoExecute']) },
  ]);
}

/** Spread alone, over some of the nodes, which is where its policies matter. */
export function randomSpreadConstraints(random: Random) {
  return {
    nodeSelector: random.pick([undefined, { disk: 'ssd' }, { [ZONE]: random.pick(ZONES) }]),
    tolerations: random.chance(0.3) ? [randomToleration(random)] : undefined,
    topologySpreadConstraints: randomSpreads(random),
  };
}

export function randomConstraints(random: Random, nodeNames: string[], isBound: boolean) {
  const sometimes = <Value>(probability: number, create: () => Value) =>
    random.chance(probability) ? create() : undefined;
  const terms = (keys: readonly [string, ...string[]]) =>
    required(oneOrTwo(random, () => randomAffinityTerm(random, random.pick(keys))));
  return {
    nodeSelector: sometimes(0.1, () => random.pick([{ disk: 'ssd' }, { disk: '' }, { [ZONE]: random.pick(ZONES) }])),
    tolerations: sometimes(0.4, () => oneOrTwo(random, () => randomToleration(random))),
    topologySpreadConstraints: sometimes(0.35, () => randomSpreads(random)),
    affinity: {
      nodeAffinity: sometimes(0.2, () =>
        required({ nodeSelectorTerms: oneOrTwo(random, () => randomNodeTerm(random, nodeNames)) }),
      ),
      podAffinity: sometimes(0.15, () => terms(TOPOLOGY_KEYS)),
      // Bound pods that repel whole zones would leave the other filters little to decide.
      podAntiAffinity: sometimes(0.15, () => terms(isBound && random.chance(0.7) ? [HOSTNAME] : TOPOLOGY_KEYS)),
    },
  };
}
