import { sumBy } from '../lambda/model/collections.js';
import type { Plan } from '../lambda/model/plan.js';
import { deferredAmong } from '../lambda/planning/verdicts/deferred.js';
import { median } from './median.js';
import { runNode, withFiles } from './plan-process.js';
import type { Shape } from './shapes.js';

/** Of the whole `ebbtide plan` process. */
export interface ShapeFigures {
  readonly cpuMs: number;
  readonly peakMib: number;
  readonly addedNodes: number;
  /** The pods and nodes that the work limit left. */
  readonly deferred: number;
}

const REPORT_USAGE =
  '--import=data:text/javascript,process.once("exit",()=>process.stderr.write(JSON.stringify(process.resourceUsage())))';

export function measureShape({ build, flags = [] }: Shape, podCount: number, runCount: number): ShapeFigures {
  return withFiles(build(podCount), (_files, planArgs) => {
    const runs = Array.from({ length: runCount }, () => runNode([REPORT_USAGE, ...planArgs, ...flags]));
    const usages = runs.map(({ stderr }) => JSON.parse(stderr.slice(stderr.lastIndexOf('{'))) as NodeJS.ResourceUsage);
    const { scaleUps, pods, nodes } = JSON.parse(runs[0]?.stdout ?? '') as Plan;
    const { podCount: deferredPods, nodeCount: deferredNodes } = deferredAmong(pods, nodes);
    return {
      cpuMs: median(usages.map(({ userCPUTime, systemCPUTime }) => (userCPUTime + systemCPUTime) / 1000)),
      peakMib: median(usages.map(({ maxRSS }) => maxRSS / 1024)),
      addedNodes: sumBy(scaleUps, (scaleUp) => scaleUp.nodes),
      deferred: deferredPods + deferredNodes,
    };
  });
}
