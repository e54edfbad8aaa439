import { numeric, table } from '../cli/terminal/table.js';
import type { Line } from '../cli/terminal/text.js';
import { sumBy } from '../lambda/model/collections.js';
import { SECOND_MS } from '../lambda/model/time.js';
import { computingCharges, countedCharges, WARM_ITERATIONS, type Charge } from './bill/charges.js';
import { deployedByDefault } from './bill/deployed.js';
import { countMonth, NODE_COUNT } from './bill/month.js';
import { measureShape } from './growth.js';
import { measureLatency } from './latency.js';
import { measureDevicePlanning, measurePlanning, type PlanningFigures } from './planning.js';
import { measureBundleLoad, measureBurst, measureReading, type ReadingFigures, type ReadingSize } from './reading.js';
import {
  atMost,
  count,
  dollars,
  figureTable,
  mebibytes,
  milliseconds,
  percent,
  seconds,
  times,
  under,
  type Figure,
} from './report.js';
import { IDENTICAL, SHAPES, TEAMS } from './shapes.js';

/** Yields its lines as soon as it has them, so that a later failure loses none. */
type Section = () => AsyncIterable<readonly Line[]> | Iterable<readonly Line[]>;

function processFigures(size: string, figures: PlanningFigures, maxRatio: number): Figure[] {
  const { planProcessMs, parseProcessMs, processRatio } = figures;
  return [
    { measure: `ebbtide plan, ${size}`, value: planProcessMs, format: milliseconds },
    { measure: `JSON.parse of the same files`, value: parseProcessMs, format: milliseconds },
    { measure: `The one against the other`, value: processRatio, format: times, target: atMost(maxRatio) },
  ];
}

function* planning(): Iterable<Line[]> {
  const [small, large] = [measurePlanning(1000), measurePlanning(5000)];
  yield figureTable([
    { measure: 'Planner alone, 1,000 nodes', value: small.plannerMs, format: milliseconds, target: under(300) },
    { measure: 'Planner alone, 5,000 nodes', value: large.plannerMs, format: milliseconds },
    { measure: '5,000 against 1,000', value: large.plannerMs / small.plannerMs, format: times, target: atMost(6) },
    ...processFigures('1,000 nodes', small, 2.5),
    ...processFigures('5,000 nodes', large, 2.5),
  ]);
  const devices = measureDevicePlanning(1000);
  const size = '1,000 nodes of 8 devices, 1,000 pending claims';
  yield figureTable([
    { measure: `Planner alone, ${size}`, value: devices.plannerMs, format: milliseconds },
    ...processFigures(size, devices, 3),
  ]);
}

function* growth(): Iterable<Line[]> {
  const baseline = measureShape(IDENTICAL, 10_000, 3);
  const measured = SHAPES.map((shape) => ({ name: shape.name, ...measureShape(shape, 10_000, 3) }));
  yield figureTable([
    { measure: 'CPU for 10,000 identical pods', value: baseline.cpuMs, format: milliseconds },
    ...measured.flatMap(({ name, cpuMs, peakMib, addedNodes, deferred }) => [
      { measure: `${name}: CPU against that`, value: cpuMs / baseline.cpuMs, format: times, target: atMost(5) },
      { measure: '  Peak memory', value: peakMib, format: mebibytes, target: atMost(400) },
      { measure: '  Nodes added', value: addedNodes, format: count },
      { measure: '  Left to later iterations', value: deferred, format: count },
    ]),
  ]);
  const rows = [IDENTICAL, ...SHAPES].map((shape) => {
    const { cpuMs, peakMib, addedNodes, deferred } = measureShape(shape, 50_000, 1);
    return { cells: [shape.name, milliseconds(cpuMs), mebibytes(peakMib), count(addedNodes), count(deferred)] };
  });
  yield table(['At 50,000 pods', ...['CPU', 'Peak memory', 'Nodes added', 'Left'].map(numeric)], rows);
}

const READINGS = [
  { nodeCount: 1000, memoryMb: 512, coldRuns: 3, warmShare: atMost(0.1), peakMib: atMost(300) },
  { nodeCount: 5000, memoryMb: 1024, coldRuns: 1, warmShare: undefined, peakMib: atMost(1024) },
];

async function measureReadingAt(size: ReadingSize): Promise<ReadingFigures> {
  const [figures] = (await measureReading([size])) as [ReadingFigures];
  return figures;
}

async function* reading(): AsyncIterable<Line[]> {
  for (const { nodeCount, memoryMb, coldRuns, ...targets } of READINGS) {
    const { coldCpuMs, warmCpuMs, warmShare, warmWallMs, peakMib } = await measureReadingAt({
      nodeCount,
      memoryMb,
      coldRuns,
    });
    const size = `${count(nodeCount)} nodes`;
    yield figureTable([
      { measure: `CPU of a cold iteration, ${size}`, value: coldCpuMs, format: milliseconds },
      { measure: 'CPU of a warm one, 1% of pods changed', value: warmCpuMs, format: milliseconds },
      { measure: 'Warm against cold', value: warmShare, format: percent, target: targets.warmShare },
      { measure: 'Duration of a warm one', value: warmWallMs, format: milliseconds },
      { measure: 'Peak memory', value: peakMib, format: mebibytes, target: targets.peakMib },
    ]);
  }
}

async function* burst(): AsyncIterable<Line[]> {
  const { iterationMemoryMb } = deployedByDefault();
  for (const podCount of [10_000, 30_000]) {
    const usages = await measureBurst(TEAMS.build(podCount), iterationMemoryMb);
    const [size, peakMib] = [`${count(podCount)} pending pods`, Math.max(...usages.map((usage) => usage.peakMib))];
    yield figureTable([
      ...usages.map(({ cpuMs }, index) => ({
        measure: `CPU of iteration ${index + 1}, ${size}`,
        value: cpuMs,
        format: milliseconds,
      })),
      { measure: 'Peak memory', value: peakMib, format: mebibytes, target: under(iterationMemoryMb) },
    ]);
  }
}

async function* load(): AsyncIterable<Line[]> {
  const { wallMs } = await measureBundleLoad();
  yield figureTable([
    { measure: 'Loading the iteration bundle', value: wallMs, format: milliseconds, target: under(400) },
  ]);
}

async function* latency(): AsyncIterable<Line[]> {
  const { podCount, meanMs, longestMs } = await measureLatency();
  const measure = `Pending pod to SetDesiredCapacity, mean of ${podCount}`;
  yield figureTable([
    { measure, value: meanMs / SECOND_MS, format: seconds, target: under(7) },
    { measure: 'The longest', value: longestMs / SECOND_MS, format: seconds },
  ]);
}

function chargeTable(charges: readonly Charge[]): Line[] {
  const rows = charges.map((charge) => ({
    cells: [charge.item, count(charge.quantity), charge.unit, dollars(charge.dollars)],
  }));
  return table(['Item', numeric('Quantity'), '', numeric('A month')], rows);
}

async function* bill(): AsyncIterable<Line[]> {
  const deployed = deployedByDefault();
  const month = await countMonth();
  const counted = countedCharges(month, deployed);
  yield chargeTable(counted);
  const size = { nodeCount: NODE_COUNT, memoryMb: deployed.iterationMemoryMb, coldRuns: 3, warmRuns: WARM_ITERATIONS };
  const computing = computingCharges(month, deployed, await measureReadingAt(size));
  yield chargeTable(computing);
  const total = sumBy([...counted, ...computing], (charge) => charge.dollars);
  const dashboard = sumBy(counted, (charge) => (charge.unit === 'dashboards' ? charge.dollars : 0));
  const measure = '100 nodes, 10 s cadence, 1,000 drains a month, no dashboard';
  yield figureTable([
    { measure, value: total - dashboard, format: dollars, target: under(6) },
    { measure: 'As deployed by default', value: total, format: dollars },
  ]);
}

export const SECTIONS = { planning, growth, load, reading, burst, latency, bill } satisfies Record<string, Section>;
