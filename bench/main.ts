import { execFileSync } from 'node:child_process';
import { availableParallelism, cpus } from 'node:os';
import { resolve } from 'node:path';
import { Argument, Command } from 'commander';
import { messageOf } from '../cli/errors.js';
import { Terminal } from '../cli/terminal/terminal.js';
import { toned, type Line } from '../cli/terminal/text.js';
import { describeError } from '../lambda/errors.js';
import { SECTIONS } from './sections.js';
import { compareTraces } from './traces/compare.js';
import { play, worldFor } from './traces/play.js';
import { readTrace } from './traces/read.js';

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

/** npm runs a script in the project's root, whichever folder it was started in. */
function asGiven(path: string): string {
  return resolve(process.env.INIT_CWD ?? '.', path);
}

const program = new Command('npm run bench --')
  .description('Prints each figure of docs/performance.md beside its target.')
  .enablePositionalOptions()
  .addArgument(new Argument('[section...]', 'what to measure').choices(allNames).default(allNames, 'all'))
  .action(async (names: SectionName[]) => {
    execFileSync('npm', ['run', 'build'], { stdio: 'inherit' });
    print([[`Node ${process.version}, ${availableParallelism()} × ${cpus()[0]?.model ?? process.arch}`]]);
    for (const name of names) await runSection(name);
  });

program
  .command('trace')
  .description('plays a day of pods in the simulation, and prints what it cost as JSON')
  .argument('<file>', 'CSV with the columns workload, kind, start_s, end_s, cpu_m and memory_mib')
  .argument('[flags...]', "Ebbtide's own")
  .passThroughOptions()
  .action(async (file: string, flags: string[]) => {
    console.log(JSON.stringify(await play(worldFor(readTrace(asGiven(file)), flags))));
  });

program
  .command('traces')
  .description('plays a folder of traces, and compares the results with its baseline.json')
  .argument('<folder>')
  .action(async (folder: string) => {
    print(await compareTraces(asGiven(folder)));
  });

try {
  await program.parseAsync();
} catch (error) {
  terminal.fail(messageOf(error));
  process.exitCode = 1;
}
