import { describe, expect, it } from 'vitest';
import { defaultSettings } from '../../lambda/config/defaults.js';
import { chooseEnding } from '../../lambda/drain/ending.js';
import type { DeletionRecord } from '../../lambda/model/record.js';
import { group, record, ZONE_A, ZONE_B } from '../support/planning.js';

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
