import { mkdtempSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { figuresOf } from '../../bench/traces/compare.js';
import { changesOf } from '../../bench/traces/demand.js';
import { play, worldFor } from '../../bench/traces/play.js';
import { readTrace } from '../../bench/traces/read.js';
import { HOUR_MS, MINUTE_MS } from '../../lambda/model/time.js';

const HEADER = 'workload,kind,start_s,end_s,cpu_m,memory_mib,gpus';

function read(text: string) {
  const file = join(mkdtempSync(join(tmpdir(), 'trace-')), 'trace.csv');
  writeFileSync(file, text);
  return readTrace(file);
}

const traceOf = (...rows: string[]) => read([HEADER, ...rows].join('\n'));

describe('a trace', () => {
  it('reads the same as a spreadsheet saves it', () => {
    expect(read(`\uFEFF${HEADER}\r\n"web", service,0,60,500,1024,0\r\n,,,,,,\r\n\r\n`)).toEqual(
      traceOf('web,service,0,60,500,1024,0'),
    );
  });

  it.each([
    ['web,daemon,0,60,500,1024,0', /line 2, kind/],
    ['web,job,0,60,,1024,0', /line 2, cpu_m/],
    ['web,job,0,60,half,1024,0', /line 2, cpu_m/],
    ['web,job,61,60,500,1024,0', /line 2, end_s: the pod ends before it starts/],
    ['web,job,0', /line 2/],
    ['', /no pods/],
  ])('is refused for the row %j', (row, message) => {
    expect(() => traceOf(row)).toThrow(message);
  });

  it('resizes a Deployment as its replicas come and go, and submits a Job once', () => {
    const trace = traceOf(
      'web,service,0,90000,500,1024,0',
      'web,service,10,30,500,1024,0',
      'etl,job,20,50,1000,512,0',
      'etl,job,20,50,1000,512,0',
    );
    expect(
      changesOf(trace).map(({ atSeconds, workload }) => [atSeconds, workload.replicas, workload.runSeconds]),
    ).toEqual([
      [0, 1, undefined],
      [10, 2, undefined],
      [20, 2, 30],
      [30, 1, undefined],
    ]);
  });
});

describe('playing a trace', { timeout: MINUTE_MS }, () => {
  it('charges for the measured hours only, and counts the wait for a new node', async () => {
    const trace = traceOf('web,service,0,90000,1500,1024,0', 'web,service,5400,90000,1500,1024,0');
    const figures = await play(worldFor(trace, ['--expander=price']), HOUR_MS);
    expect(figures).toMatchObject({ evictions: 0, lostJobCoreHours: 0, violations: [] });
    expect(figures.dollars).toBeCloseTo(1.49 * 0.096, 2);
    expect(figures.pendingPodSeconds).toBeGreaterThan(30);
    expect(figures.pendingPodSeconds).toBeLessThan(180);
  });

  it("counts the work that a Job loses with its machine, and a single replica's restart as an eviction", async () => {
    const trace = traceOf('etl,job,0,20000,1500,1024,0', 'web,service,0,90000,1500,1024,0');
    const world = worldFor(trace, ['--max-node-age=80m']);
    world.clock.schedule(70 * MINUTE_MS, () => {
      world.account.interruptSpot(world.instanceId(world.pods('job0')[0]!.spec.nodeName!));
    });
    const figures = await play(world, HOUR_MS);
    expect(figures.lostJobCoreHours).toBeCloseTo((1.5 * 70) / 60, 1);
    expect([figures.evictions, world.lines('workload-restarted').length]).toEqual([2, 1]);
  });
});

it('compares bills by geometric means, and waits and evictions by sums', () => {
  const result = (dollars: number) => ({
    dollars,
    pendingPodSeconds: dollars,
    evictions: dollars,
    lostJobCoreHours: 1,
    violations: ['P5'],
  });
  const compared = (kind: 'services' | 'batch', dollars: number) => ({
    name: kind,
    baseline: { kind, packedDollars: 5, defaults: result(10), replace: result(20) },
    played: { defaults: result(2 * dollars), price: result(10), replace: result(dollars) },
  });
  const values = figuresOf([compared('services', 5), compared('batch', 20)]).map(({ value }) => value);
  expect(values).toEqual([2, 1, 0.5, 0.5, 1, 4, 1.25, 0.625, 6, 6].map((value) => expect.closeTo(value)));
});
