import { describe, expect, it } from 'vitest';
import { EMPTY_MEMORY } from '../../lambda/model/memory.js';
import { ZONE_LABEL as ZONE } from '../../lambda/model/well-known.js';
import {
  affinity,
  antiAffinity,
  claim,
  node,
  nodeAffinity,
  pod,
  spread,
  storageClass,
  volume,
  type PodOptions,
  type RawObject,
} from '../support/objects.js';
import {
  AT_ONCE,
  group,
  launchActivity,
  minutesFromNow,
  planFor,
  pods,
  ZONE_A,
  ZONE_B,
  ZONE_C,
  type GroupOptions,
  type Situation,
} from '../support/planning.js';

const ZONES = [ZONE_A, ZONE_B, ZONE_C];
const ZONE_OF = { a1: ZONE_A, b1: ZONE_B, c1: ZONE_C, c2: ZONE_C };
const instances = Object.entries(ZONE_OF).map(([name, zone]) => ({ node: name, zone }));
/** Full nodes. Those of the fullest zone run `cache`, and the others `web`. */
const fullNodes = instances.flatMap(({ node: name, zone }) => [
  node(name, { zone }),
  pod(`on-${name}`, { node: name, cpu: '4', labels: { app: zone === ZONE_C ? 'cache' : 'web' } }),
]);
const wide = (options: GroupOptions = {}) => group('wide', { zones: ZONES, instances, price: 0.2, ...options });
const inZone = (zone: string): PodOptions => ({ cpu: '3', spec: nodeAffinity({ [ZONE]: zone }) });

function plan(objects: (RawObject | RawObject[])[], situation: Partial<Situation> = {}) {
  return planFor({ groups: [wide()], ...situation, objects: [fullNodes, ...objects] });
}

describe.each<[string, PodOptions, RawObject[]?]>([
  ['a node selector', { spec: { nodeSelector: { [ZONE]: ZONE_C } } }],
  ['node affinity', inZone(ZONE_C)],
  [
    'a bound volume',
    { claims: ['data'] },
    [storageClass(), volume('pv', { on: { [ZONE]: ZONE_C } }), claim('data', { volume: 'pv' })],
  ],
  ['a spread', { labels: { app: 'web' }, spec: spread(ZONE, { app: 'web' }) }],
  ['pod affinity', { spec: affinity(ZONE, { app: 'cache' }) }],
  ['pod anti-affinity', { spec: antiAffinity(ZONE, { app: 'web' }) }],
])('a pod that needs the fullest zone by %s', (_, options, others = []) => {
  const objects = [pod('zonal', { ...options, cpu: '3' }), others];

  it.each(['least-waste', 'price'])('gets the launches that fill the other zones too, under %s', (expander) => {
    expect(plan(objects, { flags: [`--expander=${expander}`] }).added).toEqual({ wide: 3 });
  });

  it('counts the launches that have no zone yet', () => {
    const added = [5, 6, 7].map((desiredCapacity) => plan(objects, { groups: [wide({ desiredCapacity })] }).added);
    expect(added).toEqual([{ wide: 2 }, { wide: 1 }, {}]);
  });

  it('takes a group that is sure to suit first, however wasteful', () => {
    const groups = [wide(), group('sure', { zones: [ZONE_C], cores: 64 })];
    expect(plan(objects, { groups, flags: ['--expander=most-pods'] }).added).toEqual({ sure: 1 });
  });

  it('buys nothing while launches fail there', () => {
    const failure = { ...launchActivity('failed', 1), zone: ZONE_C, isZonalFailure: true } as const;
    const groups = [wide({ activities: [{ ...launchActivity('succeeded', 0.5), zone: ZONE_A }, failure] })];
    const { added, pod: verdict } = plan(objects, { groups });
    expect(added).toEqual({});
    expect(verdict('zonal').groups).toMatchObject([{ reason: 'ZoneNotLaunching' }]);
  });
});

describe('the launches on the way to a zone', () => {
  it('take other pods', () => {
    expect(plan([pod('zonal', inZone(ZONE_C)), pods('plain', 2, { cpu: '2500m' })]).added).toEqual({ wide: 3 });
  });

  it('are not needed because a larger pod, which could run anywhere, took the emptiest zone', () => {
    const objects = [pod('zonal', inZone(ZONE_A)), pod('plain', { cpu: '3500m' })];
    expect(plan(objects).added).toEqual({ wide: 2 });

    const booting = [...instances, { node: 'a2', zone: ZONE_A }, { node: 'b2', zone: ZONE_B }];
    expect(plan(objects, { groups: [wide({ instances: booting })] }).added).toEqual({});
  });

  it('are not dropped as spare when another group grows too', () => {
    const groups = [wide(), group('large', { cores: 16 })];
    const { added } = plan([pod('zonal', inZone(ZONE_C)), pod('huge', { cpu: '12' })], { groups });
    expect(added).toEqual({ wide: 3, large: 1 });
  });

  it('are bought for the pods that a sure group has no room for', () => {
    const groups = [wide(), group('sure', { zones: [ZONE_C], maxSize: 1 })];
    expect(plan([pods('zonal', 2, inZone(ZONE_C))], { groups }).added).toEqual({ sure: 1, wide: 3 });
  });

  it('leave out a zone that does not launch', () => {
    const zoneMisses = { [ZONE_A]: { atMs: minutesFromNow(-1), cause: 'No addresses.', untilMs: minutesFromNow(60) } };
    const memory = { ...EMPTY_MEMORY, groups: { wide: { firstSeenAtMs: 0, desiredCapacity: 4, zoneMisses } } };
    expect(plan([pod('zonal', inZone(ZONE_C))], { memory }).added).toEqual({ wide: 2 });
  });
});

describe('a swap for a cheaper node', () => {
  const swap = (zone: string) =>
    plan([node('costly', { zone, cpu: '16' }), pod('zonal', { node: 'costly', ...inZone(zone) })], {
      groups: [
        wide({ instances: instances.slice(1), minSize: 3 }),
        group('costly', { zones: [zone], cores: 16, price: 2, instances: ['costly'] }),
      ],
      flags: [...AT_ONCE, '--expander=price', '--consolidation=replace'],
    }).replaced;

  it("is made only if the new node is sure to land in its pod's zone", () => {
    expect([swap(ZONE_A), swap(ZONE_B)]).toEqual([['costly'], []]);
  });
});
