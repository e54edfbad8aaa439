import { execFile } from 'node:child_process';
import { availableParallelism } from 'node:os';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';
import pMap from 'p-map';
import { lowerBoundDollars } from './bound.js';
import type { PolicyName, WeekFigures } from './play.js';
import { WEEK_NAMES, weekNamed, type WeekName } from './weeks.js';

export interface Comparison {
  readonly week: WeekName;
  readonly boundDollars: number;
  readonly defaults: WeekFigures;
  readonly tuned: WeekFigures;
}

const WORKER = fileURLToPath(new URL('worker.ts', import.meta.url));

async function playApart(week: WeekName, policy: PolicyName): Promise<WeekFigures> {
  const { stdout } = await promisify(execFile)(process.execPath, [...process.execArgv, WORKER, week, policy]);
  const figures = JSON.parse(stdout) as WeekFigures;
  if (figures.violations.length > 0) throw new Error(`${week}, ${policy}: ${figures.violations.join('\n')}`);
  return figures;
}

async function compare(week: WeekName): Promise<Comparison> {
  const [defaults, tuned] = await Promise.all([playApart(week, 'defaults'), playApart(week, 'price + replace')]);
  return { week, boundDollars: lowerBoundDollars(weekNamed(week)), defaults, tuned };
}

export function compareWeeks(): Promise<Comparison[]> {
  return pMap(WEEK_NAMES, compare, { concurrency: availableParallelism() });
}
