import { describe, expect, it } from 'vitest';
import { parseEvent } from '../../lambda/iteration/events.js';

const time = '2026-06-01T12:00:00Z';
const health = (detail: object) => ({
  'detail-type': 'AWS Health Event',
  time,
  detail: { eventTypeCategory: 'scheduledChange', startTime: 'Mon, 15 Jun 2026 08:00:00 GMT', ...detail },
});

describe('events', () => {
  it('take an empty one as a request to run now', () => {
    expect([parseEvent({}), parseEvent(null)]).toEqual([{ kind: 'now' }, { kind: 'now' }]);
  });

  it('give a spot instance two minutes from the warning, however late it arrives', () => {
    const event = { 'detail-type': 'EC2 Spot Instance Interruption Warning', time, detail: { 'instance-id': 'i-1' } };
    expect(parseEvent(event)).toMatchObject({ interruptions: [{ reclaimAtMs: Date.parse('2026-06-01T12:02:00Z') }] });
  });

  it('take every instance of a maintenance event, and no other resource', () => {
    const affectedEntities = ['i-1', 'h-2', 'i-3'].map((entityValue) => ({ entityValue }));
    const reclaimAtMs = Date.parse('2026-06-15T08:00:00Z');
    expect(parseEvent(health({ affectedEntities }))).toMatchObject({
      interruptions: [
        { instanceId: 'i-1', reclaimAtMs },
        { instanceId: 'i-3', reclaimAtMs },
      ],
    });
  });

  it.each([
    health({ affectedEntities: [{ entityValue: 'i-1' }], statusCode: 'closed' }),
    health({ affectedEntities: [{ entityValue: 'i-1', status: 'RESOLVED' }] }),
  ])('withdraw maintenance that is closed or resolved', (event) => {
    expect(parseEvent(event)).toMatchObject({ interruptions: [{ instanceId: 'i-1', isWithdrawn: true }] });
  });

  it('pass over what asks for nothing', () => {
    expect(parseEvent({ 'detail-type': 'EC2 Instance State-change Notification', time })).toEqual({ kind: 'nothing' });
  });

  it('name the field that is missing or wrong', () => {
    expect(() => parseEvent({ 'detail-type': 'EC2 Instance Rebalance Recommendation', time })).toThrow(
      'no instance-id',
    );
    expect(() => parseEvent({ 'detail-type': 'Scheduled Event', time: 'noon' })).toThrow('time is not a time');
  });
});
