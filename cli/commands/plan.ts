import { makePlan } from '../../lambda/planning/planner.js';
import { loadSituation } from '../load-situation.js';
import type { PlanningOptions } from '../options.js';
import type { Terminal } from '../terminal/terminal.js';
import { planView } from '../views/plan.js';

interface PlanOptions extends PlanningOptions {
  readonly all?: boolean;
  readonly explain?: boolean;
  readonly report?: string;
}

export async function runCommand(terminal: Terminal, options: PlanOptions, inputs: readonly string[]): Promise<void> {
  const { snapshot, memory, settings, nowMs } = await loadSituation(terminal, options, inputs);
  const { plan } = makePlan(snapshot, memory, settings, options.now ?? nowMs, { explain: options.explain });
  terminal.show(options.output, plan, () => planView(plan, options.all === true));
  if (options.report !== undefined) {
    const [{ writePage }, { planPage }] = await Promise.all([import('../report/page.js'), import('../report/plan.js')]);
    await writePage(options.report, planPage(plan));
    terminal.note(`wrote ${options.report}`);
  }
}
