import { SECOND_MS } from '../../lambda/model/time.js';
import { makePlan } from '../../lambda/planning/planner.js';
import { loadSituation } from '../load-situation.js';
import type { PlanningOptions } from '../options.js';
import type { Terminal } from '../terminal/terminal.js';
import { planView } from '../views/plan.js';

const SAVINGS_TIME_LIMIT_MS = 10 * SECOND_MS;

interface PlanOptions extends PlanningOptions {
  readonly all?: boolean;
  readonly explain?: boolean;
  readonly report?: string;
}

export async function runCommand(terminal: Terminal, options: PlanOptions, inputs: readonly string[]): Promise<void> {
  const situation = await loadSituation(terminal, options, inputs);
  const { snapshot, memory, settings, nowMs } = situation;
  const { plan } = makePlan(snapshot, memory, settings, nowMs, { explain: options.explain });
  terminal.show(options.output, plan, () => planView(plan, options.all === true));
  if (options.report !== undefined) {
    const [{ writePage }, { planPage }, { findSavings }] = await Promise.all([
      import('../report/page.js'),
      import('../report/plan.js'),
      import('../find-savings.js'),
    ]);
    await writePage(options.report, planPage(plan, await findSavings(terminal, situation, SAVINGS_TIME_LIMIT_MS)));
    terminal.note(`wrote ${options.report}`);
  }
}
