import { describe, expect, it } from 'vitest';
import type { DeletionRecord } from '../../lambda/model/record.js';
import { node, pod } from '../support/objects.js';
import {
  AT_ONCE,
  DRAIN_TAINT,
  group,
  instanceType,
  launchActivity,
  planFor,
  pods,
  record,
  usedNode,
  type GroupOptions,
  type Situation,
} from '../support/planning.js';

const cap = (dollars: number) => `--max-hourly-cost=${dollars}`;
const UNREAD = { dollarsPerHourByType: {}, priceError: 'GetProducts failed.' };

/** One full node at 0.10 an hour, and ten pods that each need another. */
function busy(dollars: number, general: GroupOptions = {}, rest: Partial<Situation> = {}) {
  return planFor({
    ...rest,
    objects: [usedNode('n1', '4'), pods('web', 10, { cpu: '3' }), ...(rest.objects ?? [])],
    groups: [group('general', { instances: ['n1'], price: 0.1, ...general }), ...(rest.groups ?? [])],
    flags: [cap(dollars), ...(rest.flags ?? [])],
  });
}

it.each([
  [0.3, { general: 2 }],
  [0.299, { general: 1 }],
  [0.05, {}],
])('buys up to a cap of %d, and removes nothing for it', (dollars, added) => {
  expect(busy(dollars, {}, { flags: AT_ONCE })).toMatchObject({ added, drained: [], replaced: [] });
});

it('tells a pod what the cap would have to be', () => {
  expect(busy(0.35).plan.pods.find(({ outcome }) => outcome === 'no-group-fits')).toMatchObject({
    message: expect.stringContaining(
      'at up to $0.1, would bring the groups to $0.4 an hour, above --max-hourly-cost=0.35',
    ),
    remedy: expect.stringContaining('Raise --max-hourly-cost to 0.4 or more'),
    groups: [{ reason: 'MaxHourlyCost' }],
  });
});

it('has a notice only once no group has room', () => {
  expect(busy(0.2).notices).not.toContain('MaxHourlyCost');
  expect(busy(0.19).notices).toContain('MaxHourlyCost');
});

it('does not blame the cap for a pod that no node would hold', () => {
  const { pod: verdictOn } = busy(0.1, {}, { objects: [pod('huge', { cpu: '64' })] });
  expect(verdictOn('huge').message).not.toContain('--max-hourly-cost');
});

describe('what counts', () => {
  it.each<[string, GroupOptions]>([
    ['an instance that boots', { instances: ['n1', 'n2'] }],
    ['capacity with no instance', { desiredCapacity: 2 }],
  ])('%s', (_, general) => {
    expect(busy(0.3, general).added).toEqual({ general: 1 });
  });

  it('a launch that fails, until it is withdrawn', () => {
    const failing = group('failing', { price: 0.1, desiredCapacity: 1, activities: [launchActivity('failed', 1)] });
    const { added, plan } = busy(0.3, {}, { groups: [failing] });
    expect([added, plan.withdrawals.length]).toEqual([{ general: 1 }, 1]);
  });

  it.each<DeletionRecord['cause']>(['manual', 'spot-interruption'])('a node in a %s drain', (cause) => {
    const rest = { objects: [node('n2', { taints: [DRAIN_TAINT], cpu: '1' })], records: [record('n2', { cause })] };
    expect(busy(0.3, { instances: ['n1', 'n2'] }, rest).added).toEqual({ general: 1 });
  });

  it.each([
    ['Standby', true, 1],
    ['Terminating:Wait', true, 1],
    ['Terminating', false, 2],
    ['Warmed:Stopped', false, 2],
  ])('an instance in %s, with a Node: %s', (lifecycleState, hasNode, count) => {
    const general = { instances: ['n1', { node: 'n2', lifecycleState }], desiredCapacity: 1 };
    expect(busy(0.3, general, { objects: hasNode ? [node('n2')] : [] }).added).toEqual({ general: count });
  });

  it('not a node of no managed group', () => {
    expect(busy(0.3, {}, { objects: [usedNode('other', '4')] }).added).toEqual({ general: 2 });
  });
});

it.each([
  ['headroom', '--headroom=group=general,nodes=5'],
  ['placeholders', '--headroom=group=general,pods=5,cpu=3'],
  ['a minimum', '--scheduled-minimum=group=general,min-size=5,cron=0 11 * * *,duration=2h'],
])('holds for %s', (_, flag) => {
  expect(planFor({ objects: [], groups: [group('general', { price: 0.1 })], flags: [flag, cap(0.25)] }).added).toEqual({
    general: 2,
  });
});

it('holds for a probe', () => {
  const addedUnder = (dollars: number) =>
    planFor({
      objects: [pod('tight', { memory: '14600Mi' })],
      groups: [group('general', { price: 0.1 })],
      flags: [cap(dollars)],
    }).added;
  expect([addedUnder(0.1), addedUnder(0.09)]).toEqual([{ general: 1 }, {}]);
});

it('holds for a replacement, which says so', () => {
  const { replaced, node: verdictOn } = planFor({
    objects: [usedNode('n1', '3')],
    groups: [group('general', { price: 0.1, instances: [{ node: 'n1', isOutdated: true }] })],
    flags: ['--replace-drifted-nodes', cap(0.15)],
  });
  expect(replaced).toEqual([]);
  expect(verdictOn('n1').holds).toContainEqual(expect.objectContaining({ reason: 'MaxHourlyCost' }));
});

it.each(['least-waste', 'most-pods', 'least-nodes', 'random', 'price'])(
  'turns to a group that fits under the cap, with %s',
  (expander) => {
    const { added } = planFor({
      objects: [pods('web', 10, { cpu: '3' })],
      groups: [group('large', { cores: 32, price: 0.5 }), group('small', { price: 0.1 })],
      flags: [`--expander=${expander}`, cap(0.4)],
    });
    expect(added).toEqual({ small: 4 });
  },
);

describe('a launch is priced', () => {
  const prices = { 'm.4': 0.1, 'm.8': 0.2 };

  it('at the most expensive type of a mixed group', () => {
    const mixed = { types: [instanceType(4), instanceType(8)], dollarsPerHourByType: prices };
    expect(busy(0.55, mixed).added).toEqual({ general: 2 });
  });

  it('for as many instances as its units could take', () => {
    const types = [
      { ...instanceType(4), weight: 2 },
      { ...instanceType(8), weight: 1 },
    ];
    const weighted = { types, dollarsPerHourByType: prices, instances: [{ node: 'n1', weight: 2 }] };
    expect(busy(0.6, weighted).plan.scaleUps).toMatchObject([{ from: 2, to: 4 }]);
  });

  it("at a spot group's most expensive zone, and at the list price while its on-demand base is short", () => {
    const spot = { isSpot: true, spotGroupPrices: { spot: { 'm.4': 0.2 }, onDemand: { 'm.4': 0.4 } } };
    expect(busy(1, spot).added).toEqual({ general: 4 });
    const instances = [{ node: 'n1', isOnDemand: false }];
    expect(busy(1, { ...spot, instances, onDemandBaseUnits: 1 }).added).toEqual({ general: 2 });
  });

  it('by the tag, where there is one', () => {
    expect(busy(0.6, { tags: { 'ebbtide/hourly-price': '0.2' } }).added).toEqual({ general: 2 });
  });

  it('at nothing in a free group, which grows above the cap too', () => {
    const free = group('free', { tags: { 'ebbtide/hourly-price': '0' } });
    expect(busy(0.05, {}, { groups: [free] }).added).toEqual({ free: 10 });
  });

  it('without the spot types that are not sold in its zones, unless the read failed', () => {
    const spot = { isSpot: true, types: [instanceType(4), instanceType(8)], dollarsPerHourByType: { 'm.4': 0.1 } };
    expect(busy(0.3, spot).added).toEqual({ general: 2 });
    expect(busy(0.3, { ...spot, priceError: UNREAD.priceError }).added).toEqual({});
  });
});

describe('with no price', () => {
  it('an empty group does not grow, and the others do', () => {
    const { added, plan } = busy(0.3, {}, { groups: [group('unpriced')] });
    expect(added).toEqual({ general: 2 });
    expect(plan.notices.at(-1)).toMatchObject({ reason: 'CostUnknown', group: 'unpriced' });
  });

  it('for a running node, no group grows', () => {
    const { added, pod: verdictOn } = busy(9, { price: undefined }, { groups: [group('a-priced', { price: 0.1 })] });
    expect(added).toEqual({});
    expect(verdictOn('web-0')).toMatchObject({
      message: expect.stringContaining('general lacks a price'),
      remedy: 'Tag general ebbtide/hourly-price, in USD an hour.',
    });
  });

  it('the remembered one holds', () => {
    expect(busy(0.3, UNREAD, { memory: busy(0.3).memory }).added).toEqual({ general: 2 });
  });

  it('the remembered one does not hold for another purchase option, or another type', () => {
    const { memory } = busy(0.3, { isSpot: true });
    expect(busy(0.3, UNREAD, { memory }).added).toEqual({});
    const launch = { key: 'second', isSpot: true, options: [{ type: instanceType(8), weight: 1 }] };
    expect(busy(0.3, { ...UNREAD, launch }, { memory }).added).toEqual({});
  });

  it('for what the group launches, since that is unread, it grows only if that is remembered', () => {
    const unread = { launch: undefined, readError: 'DescribeLaunchTemplateVersions failed.' };
    expect(busy(0.3, unread).added).toEqual({});
    expect(busy(0.3, unread, { memory: busy(0.3).memory }).added).toEqual({ general: 2 });
  });
});
