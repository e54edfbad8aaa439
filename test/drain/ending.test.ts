import { describe, expect, it } from 'vitest';
import { defaultSettings } from '../../lambda/config/defaults.js';
import { chooseEnding } from '../../lambda/drain/ending.js';
import type { DrainCause } from '../../lambda/model/causes.js';
import type { DeletionRecord } from '../../lambda/model/record.js';
import { group, record, ZONE_A, ZONE_B, type GroupOptions } from '../support/planning.js';

/** Three instances show in service, and two are desired. */
function endingBeside(...others: DeletionRecord[]) {
  const pool = group('general', { instances: ['n1', 'n2', 'n3'], desiredCapacity: 2 });
  const own = record('n1');
  return chooseEnding(own, { group: pool, instance: pool.instances[0]! }, [own, ...others], defaultSettings('demo'));
}

describe('ending a drain in a group that shows more instances than it desires', () => {
  it('does not decrement, or AWS would pick a second victim', () => {
    expect(endingBeside(record('n2'))).toBe('replace');
  });

  it('decrements when the surplus is an instance that was just terminated', () => {
    expect(endingBeside(record('n2', { phase: 'done', terminateAttempts: 1 }))).toBe('decrement');
  });

  it.each<[string, DeletionRecord]>([
    ['a drain that was closed with no call to terminate', record('n2', { phase: 'done' })],
    ['a termination in another group', record('elsewhere', { phase: 'done', terminateAttempts: 1 })],
    ['its own earlier call', record('n1', { phase: 'terminating', terminateAttempts: 1 })],
  ])('does not put the surplus down to %s', (_what, other) => {
    expect(endingBeside(other)).toBe('replace');
  });

  it('waits while another termination is unconfirmed', () => {
    expect(endingBeside(record('n2', { phase: 'terminating', terminateAttempts: 1 }))).toBe('unsure');
  });
});

describe('ending a drain in a group with two instances in each of two zones', () => {
  it.each([
    [0, 'decrement'],
    [1, 'unbalancing'],
    [2, 'decrement'],
  ])('with %d launches due, which may land first: %s', (due, ending) => {
    const instances = [ZONE_A, ZONE_A, ZONE_B, ZONE_B].map((zone, index) => ({ node: `n${index}`, zone }));
    const pool = group('general', { instances, zones: [ZONE_A, ZONE_B], desiredCapacity: 4 + due });
    const placement = { group: pool, instance: pool.instances[0]! };
    expect(chooseEnding(record('n0'), placement, [], defaultSettings('demo'))).toBe(ending);
  });
});

describe('ending the drain of n1', () => {
  const zoned = (...zones: string[]) => zones.map((zone, index) => ({ node: `n${index + 1}`, zone }));
  const [onDemand, spot] = [
    { node: 'n1', isOnDemand: true },
    { node: 'n2', isOnDemand: false },
  ];
  const heavy = ['n1', 'n2'].map((node) => ({ node, weight: 2 }));

  it.each<[string, GroupOptions, string, string, string]>([
    ['with room to shrink', { instances: ['n1', 'n2'], minSize: 1 }, 'decrement', 'decrement', 'decrement'],
    ['at its minimum', { instances: ['n1', 'n2'], minSize: 2 }, 'at-minimum', 'at-minimum', 'replace'],
    [
      'that its weight would take below the minimum',
      { instances: heavy, minSize: 3 },
      'at-minimum',
      'at-minimum',
      'replace',
    ],
    [
      'that desires less than its weight',
      { instances: [heavy[0]!], desiredCapacity: 1 },
      'decrement',
      'decrement',
      'decrement',
    ],
    [
      'that desires nothing, and whose instance weighs nothing more',
      { instances: [{ node: 'n1', lifecycleState: 'Terminating' }], desiredCapacity: 0 },
      'at-minimum',
      'at-minimum',
      'replace',
    ],
    ['whose base it is', { instances: [onDemand, spot], onDemandBaseUnits: 1 }, 'on-demand-base', 'replace', 'replace'],
    [
      'whose base another instance covers',
      { instances: [onDemand, spot, { node: 'n3', isOnDemand: true }], onDemandBaseUnits: 1 },
      'decrement',
      'decrement',
      'decrement',
    ],
    [
      'that lacks its base already',
      { instances: ['n1', spot], onDemandBaseUnits: 1 },
      'decrement',
      'decrement',
      'decrement',
    ],
    [
      'whose other on-demand instance is leaving',
      {
        instances: [onDemand, spot, { node: 'n3', isOnDemand: true, lifecycleState: 'Terminating' }],
        desiredCapacity: 2,
        onDemandBaseUnits: 1,
      },
      'on-demand-base',
      'replace',
      'replace',
    ],
    [
      'whose other zone is fuller',
      { instances: zoned(ZONE_A, ZONE_B, ZONE_B), zones: [ZONE_A, ZONE_B] },
      'unbalancing',
      'replace',
      'replace',
    ],
    [
      'with an instance that is already leaving',
      { instances: ['n1', 'n2', { node: 'n3', lifecycleState: 'Terminating' }], desiredCapacity: 2 },
      'decrement',
      'decrement',
      'decrement',
    ],
  ])('in a group %s', (_what, options, ...expected) => {
    const pool = group('general', options);
    const endingOf = (cause: DrainCause) =>
      chooseEnding(record('n1', { cause }), { group: pool, instance: pool.instances[0]! }, [], defaultSettings('demo'));

    expect([endingOf('unneeded'), endingOf('drift'), endingOf('manual')]).toEqual(expected);
    expect(endingOf('lifecycle-hook')).toBe('replace');
  });
});
