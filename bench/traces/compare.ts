import { execFile } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { availableParallelism } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';
import pMap from 'p-map';
import { z } from 'zod';
import { explaining } from '../../cli/errors.js';
import { numeric, table } from '../../cli/terminal/table.js';
import type { Line } from '../../cli/terminal/text.js';
import { sumBy } from '../../lambda/model/collections.js';
import { atMost, count, dollars, figureTable, ratio, type Figure } from '../report.js';
import type { TraceFigures } from './play.js';

const POLICIES = {
  defaults: [],
  price: ['--expander=price'],
  replace: ['--expander=price', '--consolidation=replace'],
};
type Policy = keyof typeof POLICIES;

const RESULT = z.object({ dollars: z.number(), pendingPodSeconds: z.number(), evictions: z.number() });
/** By trace: the results of release 0.1.0, and the cost of the cheapest packing that was found. */
const BASELINE = z.record(
  z.string(),
  z.object({ kind: z.enum(['services', 'batch']), packedDollars: z.number(), defaults: RESULT, replace: RESULT }),
);

interface Comparison {
  readonly name: string;
  readonly baseline: z.infer<typeof BASELINE>[string];
  readonly played: Readonly<Record<Policy, TraceFigures>>;
}

const MAIN = fileURLToPath(new URL('../main.ts', import.meta.url));

/** One world at a time fits in a process. */
async function playApart(file: string, policy: Policy): Promise<TraceFigures> {
  const args = [...process.execArgv, MAIN, 'trace', file, ...POLICIES[policy]];
  return JSON.parse((await promisify(execFile)(process.execPath, args)).stdout) as TraceFigures;
}

/** The table of targets. */
export function figuresOf(comparisons: readonly Comparison[]): Figure[] {
  type Read = (comparison: Comparison) => number;
  const mean = (read: Read, kind?: string): number => {
    const chosen = comparisons.filter(({ baseline }) => baseline.kind === (kind ?? baseline.kind));
    return Math.exp(sumBy(chosen, (each) => Math.log(read(each))) / chosen.length);
  };
  const total = (read: Read): number => sumBy(comparisons, read);
  const inAllRuns = (read: (figures: TraceFigures) => number): number =>
    total(({ played }) => sumBy(Object.values(played), read));
  const againstReleased = (policy: Policy): number =>
    mean(({ played, baseline }) => played[policy].dollars / baseline.defaults.dollars);
  const againstDefaults = (policy: Policy): number => againstReleased(policy) / againstReleased('defaults');
  const againstPacked = (kind: string): number =>
    mean(({ played, baseline }) => played.replace.dollars / baseline.packedDollars, kind);
  const pending =
    total(({ played }) => played.replace.pendingPodSeconds) /
    total(({ baseline }) => baseline.defaults.pendingPodSeconds);
  const evictions =
    total(({ played }) => played.replace.evictions) / total(({ baseline }) => baseline.replace.evictions);
  const ratios = [
    { measure: "Defaults against 0.1.0's defaults", value: againstReleased('defaults'), target: atMost(1) },
    { measure: "Price against 0.1.0's defaults", value: againstReleased('price'), target: atMost(1) },
    { measure: 'Price against the defaults', value: againstDefaults('price'), target: atMost(1) },
    { measure: 'Price + replace against the defaults', value: againstDefaults('replace') },
    { measure: '  Against the packing: services', value: againstPacked('services'), target: atMost(1.12) },
    { measure: '  Against the packing: batch', value: againstPacked('batch'), target: atMost(1.3) },
    { measure: "  Time pending against 0.1.0's defaults", value: pending, target: atMost(1.1) },
    { measure: '  Evictions against its own in 0.1.0', value: evictions, target: atMost(1) },
  ];
  return [
    ...ratios.map((figure) => ({ ...figure, format: ratio })),
    ...[
      { measure: "Core-hours of Jobs' work lost", value: inAllRuns(({ lostJobCoreHours }) => lostJobCoreHours) },
      { measure: 'Promises broken', value: inAllRuns(({ violations }) => violations.length) },
    ].map((figure) => ({ ...figure, format: String, target: atMost(0) })),
  ];
}

/** Plays each trace that the folder's `baseline.json` names, under each policy. */
export async function compareTraces(folder: string): Promise<Line[]> {
  const file = join(folder, 'baseline.json');
  const baselines = await explaining(file, () => BASELINE.parse(JSON.parse(readFileSync(file, 'utf8'))));
  const compare = async ([name, baseline]: [string, Comparison['baseline']]): Promise<Comparison> => {
    const play = (policy: Policy): Promise<TraceFigures> => playApart(join(folder, `${name}.csv`), policy);
    const played = { defaults: await play('defaults'), price: await play('price'), replace: await play('replace') };
    return { name, baseline, played };
  };
  const comparisons = await pMap(Object.entries(baselines), compare, { concurrency: availableParallelism() });
  const rows = comparisons.flatMap(({ name, played }) =>
    Object.entries(played).map(([policy, figures]) => ({
      cells: [name, policy, dollars(figures.dollars), count(figures.pendingPodSeconds), count(figures.evictions)],
    })),
  );
  const headings = ['Trace', 'Settings', ...['Dollars', 'Pod-seconds pending', 'Evictions'].map(numeric)];
  return [...table(headings, rows), [], ...figureTable(figuresOf(comparisons))];
}
