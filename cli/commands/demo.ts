import { runDemo } from '../../sim/demo/run.js';
import type { OutputOptions } from '../options.js';
import { demoPage } from '../report/demo.js';
import { writePage } from '../report/page.js';
import type { Terminal } from '../terminal/terminal.js';
import { demoView, promisesLine } from '../views/demo.js';

export async function runCommand(terminal: Terminal, options: OutputOptions & { report?: string }): Promise<void> {
  const result = await terminal.during('playing a day', runDemo);
  terminal.show(options.output, result, demoView);
  if (options.report !== undefined) {
    await writePage(options.report, demoPage(result));
    terminal.note(`wrote ${options.report}`);
  }
  if (result.summary.violations.length > 0) throw new Error(promisesLine(result.summary));
}
