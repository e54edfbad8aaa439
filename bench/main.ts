import { availableParallelism, cpus } from 'node:os';
import { Argument, Command } from 'commander';
import { Terminal } from '../cli/terminal/terminal.js';
import { toned, type Line } from '../cli/terminal/text.js';
import { describeError } from '../lambda/errors.js';
import { SECTIONS } from './sections.js';

type SectionName = keyof typeof SECTIONS;

process.env.AWS_SDK_JS_NODE_VERSION_SUPPORT_WARNING_DISABLED ??= 'true';

const terminal = new Terminal(process);
const allNames = Object.keys(SECTIONS);

function print(lines: readonly Line[]): void {
  terminal.show('text', lines, () => [...lines, []]);
}

/** A missed target does not fail the run. A section that cannot be measured does, but the other sections still run. */
async function runSection(name: SectionName): Promise<void> {
  print([[toned('heading', name)]]);
  try {
    for await (const lines of SECTIONS[name]()) print(lines);
  } catch (error) {
    terminal.fail(`${name} was not measured to the end. ${describeError(error)}`);
    process.exitCode = 1;
  }
}

await new Command('npm run bench --')
  .description('Prints each figure of docs/performance.md beside its target.')
  .addArgument(new Argument('[section...]', 'what to measure').choices(allNames).default(allNames, 'all'))
  .action(async (names: SectionName[]) => {
    print([[`Node ${process.version}, ${availableParallelism()} × ${cpus()[0]?.model ?? process.arch}`]]);
    for (const name of names) await runSection(name);
  })
  .parseAsync();
