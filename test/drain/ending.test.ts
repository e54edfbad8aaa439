import { describe, expect, it } from 'vitest';
import { defaultSettings } from '../../lambda/config/defaults.js';
import { chooseEnding } from '../../lambda/drain/ending.js';
import type { DeletionRecord } from '../../lambda/model/record.js';
import { group, record } from '../support/planning.js';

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
