import { findSavings } from '../find-savings.js';
import { loadSituation } from '../load-situation.js';
import type { PlanningOptions } from '../options.js';
import type { Terminal } from '../terminal/terminal.js';
import { savingsView } from '../views/savings.js';

interface SavingsOptions extends PlanningOptions {
  readonly all?: boolean;
  /** In milliseconds. */
  readonly timeLimit: number;
}

export async function runCommand(
  terminal: Terminal,
  options: SavingsOptions,
  inputs: readonly string[],
): Promise<void> {
  const situation = await loadSituation(terminal, options, inputs);
  const savings = await findSavings(terminal, situation, options.timeLimit);
  terminal.show(options.output, savings, () => savingsView(savings, options.all === true));
}
