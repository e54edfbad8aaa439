import { spawnSync } from 'node:child_process';
import { existsSync, mkdtempSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { groupsFrom } from '../lambda/aws/convert/groups.js';
import { defaultSettings } from '../lambda/config/defaults.js';
import { ClusterBuilder } from '../lambda/kubernetes/convert/cluster-builder.js';
import { sumBy } from '../lambda/model/collections.js';
import { EMPTY_MEMORY } from '../lambda/model/memory.js';
import type { Plan } from '../lambda/model/plan.js';
import { MIB } from '../lambda/model/resources.js';
import { isoTime } from '../lambda/model/time.js';
import { makePlan } from '../lambda/planning/planner.js';
import { median } from './median.js';
import { benchmarkWorkload, type Workload } from './workload.js';

/** Times are medians of wall-clock time. */
export interface PlanningFigures {
  readonly nodeCount: number;
  readonly inputMib: number;
  /** `makePlan` on a converted snapshot, in a process that has planned before. */
  readonly plannerMs: number;
  /** The whole `ebbtide plan --output=json` process. */
  readonly planProcessMs: number;
  /** A process that only reads and `JSON.parse`s the same files. */
  readonly parseProcessMs: number;
  readonly processRatio: number;
}

const RUNS = 7;
const PROGRAM = fileURLToPath(new URL('../dist/cli/main.js', import.meta.url));
const PARSE_ONLY = 'for (const file of process.argv.slice(1)) JSON.parse(fs.readFileSync(file, "utf8"))';

function timed<Result>(work: () => Result): { result: Result; ms: number } {
  const startMs = performance.now();
  const result = work();
  return { result, ms: performance.now() - startMs };
}

/** A plan that skipped work would make the timing meaningless. */
function assertComplete(plan: Plan, nodeCount: number, { pendingPodCount }: Workload): void {
  const placed = plan.pods.filter(({ outcome }) => outcome === 'triggers-scale-up').length;
  const bought = sumBy(plan.scaleUps, ({ nodes }) => nodes);
  if (placed === pendingPodCount && bought === pendingPodCount && plan.nodes.length === nodeCount) return;
  throw new Error(
    `The plan placed ${placed} of ${pendingPodCount} pods on ${bought} nodes, and judged ${plan.nodes.length}.`,
  );
}

function timePlanner(nodeCount: number, workload: Workload): number {
  const settings = defaultSettings(workload.clusterName);
  const builder = new ClusterBuilder();
  for (const object of workload.objects) builder.add(object);
  const snapshot = { cluster: builder.build(), groups: groupsFrom(workload.aws, settings), machines: {}, records: [] };
  const times = Array.from({ length: RUNS }, () => {
    const { result, ms } = timed(() => makePlan(snapshot, EMPTY_MEMORY, settings, workload.nowMs));
    assertComplete(result.plan, nodeCount, workload);
    return ms;
  });
  return median(times);
}

function runNode(args: readonly string[]): { result: string; ms: number } {
  const { result, ms } = timed(() => spawnSync(process.execPath, args, { encoding: 'utf8', maxBuffer: Infinity }));
  if (result.status !== 0) throw new Error(`node ${args.join(' ')} failed: ${result.stderr}`);
  return { result: result.stdout, ms };
}

function writeFiles(folder: string, { objects, aws }: Workload): string[] {
  const documents = { 'cluster.json': { apiVersion: 'v1', kind: 'List', items: objects }, 'account.json': aws };
  return Object.entries(documents).map(([name, document]) => {
    writeFileSync(join(folder, name), JSON.stringify(document));
    return join(folder, name);
  });
}

function measureAt(nodeCount: number, folder: string): PlanningFigures {
  const workload = benchmarkWorkload(nodeCount);
  const files = writeFiles(folder, workload);
  // The two processes alternate, so that load on the machine slows both.
  const runs = Array.from({ length: RUNS }, () => {
    const plan = runNode([PROGRAM, 'plan', ...files, '--output=json', `--now=${isoTime(workload.nowMs)}`]);
    assertComplete(JSON.parse(plan.result) as Plan, nodeCount, workload);
    return { planMs: plan.ms, parseMs: runNode(['--eval', PARSE_ONLY, ...files]).ms };
  });
  const planProcessMs = median(runs.map(({ planMs }) => planMs));
  const parseProcessMs = median(runs.map(({ parseMs }) => parseMs));
  return {
    nodeCount,
    inputMib: sumBy(files, (file) => statSync(file).size) / MIB,
    plannerMs: timePlanner(nodeCount, workload),
    planProcessMs,
    parseProcessMs,
    processRatio: planProcessMs / parseProcessMs,
  };
}

export function measurePlanning(nodeCounts: readonly number[] = [1000, 5000]): PlanningFigures[] {
  if (!existsSync(PROGRAM)) throw new Error(`${PROGRAM} is missing: run npm run build first.`);
  const folder = mkdtempSync(join(tmpdir(), 'ebbtide-bench-'));
  try {
    return nodeCounts.map((nodeCount) => measureAt(nodeCount, folder));
  } finally {
    rmSync(folder, { recursive: true });
  }
}

if (process.argv[1] === fileURLToPath(import.meta.url)) {
  const rounded = (figures: PlanningFigures): Record<string, number> =>
    Object.fromEntries(
      Object.entries(figures).map(([name, value]: [string, number]) => [name, Number(value.toFixed(2))]),
    );
  console.table(measurePlanning().map(rounded));
}
