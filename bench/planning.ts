import { statSync } from 'node:fs';
import { groupsFrom } from '../lambda/aws/convert/groups.js';
import { defaultSettings } from '../lambda/config/defaults.js';
import { ClusterBuilder } from '../lambda/kubernetes/convert/cluster-builder.js';
import { sumBy } from '../lambda/model/collections.js';
import { EMPTY_MEMORY } from '../lambda/model/memory.js';
import type { Plan } from '../lambda/model/plan.js';
import { MIB } from '../lambda/model/resources.js';
import { makePlan } from '../lambda/planning/planner.js';
import { assertClaimsServed, deviceWorkload } from './device-workload.js';
import { median } from './median.js';
import { runNode, withFiles } from './plan-process.js';
import { benchmarkWorkload, type Workload } from './workload.js';

/** Times are medians of wall-clock time. */
export interface PlanningFigures {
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
const PARSE_ONLY = 'for (const file of process.argv.slice(1)) JSON.parse(fs.readFileSync(file, "utf8"))';

/** A plan that skipped work would make the timing meaningless. */
function assertComplete(plan: Plan, nodeCount: number): void {
  const placed = plan.pods.filter(({ outcome }) => outcome === 'triggers-scale-up').length;
  const bought = sumBy(plan.scaleUps, ({ nodes }) => nodes);
  if ([placed, bought, plan.nodes.length].every((count) => count === nodeCount)) return;
  throw new Error(
    `The plan placed ${placed} of ${nodeCount} pods on ${bought} nodes, and judged ${plan.nodes.length}.`,
  );
}

function timePlanner(workload: Workload, check: (plan: Plan) => void): number {
  const settings = defaultSettings(workload.clusterName);
  const builder = new ClusterBuilder();
  for (const object of workload.objects) builder.add(object);
  const snapshot = { cluster: builder.build(), groups: groupsFrom(workload.aws, settings), machines: {}, records: [] };
  const times = Array.from({ length: RUNS }, () => {
    const startMs = performance.now();
    const { plan } = makePlan(snapshot, EMPTY_MEMORY, settings, workload.nowMs);
    const ms = performance.now() - startMs;
    check(plan);
    return ms;
  });
  return median(times);
}

function measure(workload: Workload, check: (plan: Plan) => void): PlanningFigures {
  return withFiles(workload, (files, planArgs) => {
    // The two processes alternate, so that load on the machine slows both.
    const runs = Array.from({ length: RUNS }, () => {
      const plan = runNode(planArgs);
      check(JSON.parse(plan.stdout) as Plan);
      return { planMs: plan.ms, parseMs: runNode(['--eval', PARSE_ONLY, ...files]).ms };
    });
    const planProcessMs = median(runs.map(({ planMs }) => planMs));
    const parseProcessMs = median(runs.map(({ parseMs }) => parseMs));
    return {
      inputMib: sumBy(files, (file) => statSync(file).size) / MIB,
      plannerMs: timePlanner(workload, check),
      planProcessMs,
      parseProcessMs,
      processRatio: planProcessMs / parseProcessMs,
    };
  });
}

export function measurePlanning(nodeCount: number): PlanningFigures {
  return measure(benchmarkWorkload(nodeCount), (plan) => assertComplete(plan, nodeCount));
}

export function measureDevicePlanning(nodeCount: number): PlanningFigures {
  return measure(deviceWorkload(nodeCount), (plan) => assertClaimsServed(plan, nodeCount));
}
