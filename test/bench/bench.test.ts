import { describe, expect, it } from 'vitest';
import { computingCharges, countedCharges } from '../../bench/bill/charges.js';
import { countMonth, MONTH_MS } from '../../bench/bill/month.js';
import { measureLatency } from '../../bench/latency.js';
import { atMost, isMet, under } from '../../bench/report.js';
import { MINUTE_MS, SECOND_MS } from '../../lambda/model/time.js';

const SLOW = { timeout: 5 * MINUTE_MS };

describe('targets', () => {
  it('are met or missed by their own relation, and never met by a figure that is no number', () => {
    const verdicts = (value: number) => [under(3), atMost(3)].map((target) => isMet(value, target));
    expect([2, 3, 4, NaN].map(verdicts)).toEqual([
      [true, true],
      [false, true],
      [false, false],
      [false, false],
    ]);
  });
});

describe('in virtual time', SLOW, () => {
  it('a pod waits half a scan on average, and never much more than one', async () => {
    const { meanMs, longestMs } = await measureLatency(30);
    expect(meanMs).toBeGreaterThan(3 * SECOND_MS);
    expect(meanMs).toBeLessThan(7 * SECOND_MS);
    expect(longestMs).toBeLessThan(12 * SECOND_MS);
  });

  it('a month has an iteration every ten seconds, and is charged for a share of a CPU', async () => {
    const month = await countMonth(12, 1);
    expect(month.iterations / (MONTH_MS / (10 * SECOND_MS))).toBeCloseTo(1, 2);

    const deployed = { iterationMemoryMb: 512, drainMemoryMb: 512, alarms: 4, dashboards: 1 };
    expect(countedCharges(month, deployed).filter(({ dollars }) => !(dollars > 0))).toEqual([]);
    const [computing, idle] = computingCharges(month, deployed, {
      coldCpuMs: 100,
      meanWarmCpuMs: 100,
      meanWarmWallMs: 1100,
    });
    expect(computing?.quantity).toBeCloseTo((month.iterations * 0.1 * 1769) / 1024);
    expect(idle?.quantity).toBeCloseTo(month.iterations / 2);
  });
});
