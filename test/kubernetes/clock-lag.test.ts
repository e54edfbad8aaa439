import { expect, it } from 'vitest';
import { createClusterPort } from '../../lambda/kubernetes/cluster-adapter.js';
import { convertLease } from '../../lambda/kubernetes/convert/small-kinds.js';
import { isoTime, MINUTE_MS } from '../../lambda/model/time.js';
import { json, manualClock, serve, SETTINGS, transportTo } from './support.js';

const STAMP_MS = Date.UTC(2026, 4, 1);
const POD = {
  metadata: { name: 'web', uid: 'u', creationTimestamp: isoTime(STAMP_MS), deletionTimestamp: isoTime(STAMP_MS) },
};

/** Returns a function that reads a pod from a replica with this offset, and gives the shift of its times. */
async function shiftReader() {
  const clock = manualClock();
  let replica = { offsetMs: 0, delayMs: 0 };
  const { url } = await serve((_, response) => {
    response.setHeader('date', new Date(clock.atMs + replica.offsetMs).toUTCString());
    clock.atMs += replica.delayMs;
    json(response, 200, { metadata: { resourceVersion: '1' }, items: [POD] });
  });
  const port = createClusterPort(transportTo(url, clock), SETTINGS, clock);
  const shiftMs = async (offsetMs: number, delayMs = 0) => {
    replica = { offsetMs, delayMs };
    const [pod] = await port.listPodsOn('n');
    expect(pod!.createdAtMs).toBe(pod!.deletionDeadlineMs);
    return pod!.createdAtMs - STAMP_MS;
  };
  return { clock, shiftMs };
}

it('moves no time for a clock that is right or ahead, or for a slow reply', async () => {
  const { shiftMs } = await shiftReader();
  expect([await shiftMs(-900), await shiftMs(MINUTE_MS), await shiftMs(0, 10_000)]).toEqual([0, 0, 0]);
});

it('goes by the slowest replica that has answered in the last hour', async () => {
  const { shiftMs, clock } = await shiftReader();
  expect([await shiftMs(-30_000), await shiftMs(-120_000), await shiftMs(0)]).toEqual([30_000, 120_000, 120_000]);
  clock.atMs += 59 * MINUTE_MS;
  expect(await shiftMs(0)).toBe(120_000);
  clock.atMs += MINUTE_MS;
  expect(await shiftMs(0)).toBe(0);
});

it("goes by the API server's note of a renewal when the lease's holder has a slow clock", () => {
  const metadata = { name: 'cluster-autoscaler', managedFields: [{ time: isoTime(0) }, { time: isoTime(STAMP_MS) }] };
  expect(convertLease({ metadata, spec: { renewTime: isoTime(STAMP_MS - MINUTE_MS) } }).renewedAtMs).toBe(STAMP_MS);
});
