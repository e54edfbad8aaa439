import type { Command } from 'commander';
import { MAX_FILE_MIB, MAX_YAML_MIB } from './input/limits.js';
import { nowOption, outputOption, reportOption, withConnectionOptions } from './options.js';
import type { Terminal } from './terminal/terminal.js';

type Load<Options> = () => Promise<{
  runCommand(terminal: Terminal, options: Options, operands: readonly string[]): void | Promise<void>;
}>;

const INPUTS = "files, - for standard input, and Cluster Autoscaler's flags";

const PLAN_HELP = `
Files are recognized by their content, in any order: \`kubectl get -o json|yaml\`
output, the AWS CLI's output, or an \`ebbtide snapshot\`. Each may be up to
${MAX_FILE_MIB} MiB (${MAX_YAML_MIB} MiB as YAML). With none, it reads the live cluster and account.

Cluster Autoscaler's flags and Ebbtide's own override the deployed settings.
docs/configuration.md lists them.`;

/** Each command's code is loaded when it runs, so that `plan` on files never pays for an SDK. */
export function declareCommands(program: Command, terminal: Terminal): void {
  const bind = <Options>(command: Command, load: Load<Options>, ...examples: string[]): void => {
    if (examples.length > 0) {
      command.addHelpText('after', `\nExamples:\n${examples.map((example) => `  ${example}`).join('\n')}`);
    }
    command.action(async () => (await load()).runCommand(terminal, command.opts() as Options, command.args));
  };
  const declare = (usage: string, summary: string, description: string): Command =>
    program.command(usage).summary(summary).description(description);

  program.commandsGroup('Try it out:');
  declareTrials(declare, bind);
  program.commandsGroup('Install and uninstall:');
  declareSetup(declare, bind);
  program.helpCommand(false);
}

type Declare = (usage: string, summary: string, description: string) => Command;
type Bind = <Options>(command: Command, load: Load<Options>, ...examples: string[]) => void;

function live(command: Command): Command {
  return withConnectionOptions(command.addOption(outputOption()));
}

function declareTrials(declare: Declare, bind: Bind): void {
  const plan = declare('plan', 'show what Ebbtide would do now', 'Run the planner once, and change nothing.')
    .usage('[FILE...] [options] [--setting=value...]')
    .argument('[inputs...]', INPUTS)
    .allowUnknownOption()
    .option('--all', 'list every node and pod, not only those that matter most')
    .option('--explain', 'list the existing nodes that each pending pod fits')
    .addOption(nowOption())
    .addOption(reportOption())
    .addHelpText('after', PLAN_HELP);
  bind(
    live(plan),
    () => import('./commands/plan.js'),
    'ebbtide plan',
    'ebbtide plan cluster.yaml account.json --scale-down-unneeded-time=0s',
    'kubectl get nodes,pods -A -o json | ebbtide plan - --explain',
  );
}

function declareSetup(declare: Declare, bind: Bind): void {
  const rbac = declare(
    'rbac',
    'print the roles that Ebbtide needs',
    'Print the least roles and bindings that Ebbtide needs.',
  )
    .usage('[options] [--setting=value...]')
    .argument('[flags...]', 'the settings that shape the roles, such as --namespace and --dry-run')
    .allowUnknownOption()
    .option('--service-account', 'bind a ServiceAccount with a token, for clusters that are not EKS')
    .addOption(outputOption(['yaml', 'json']));
  bind(rbac, () => import('./commands/rbac.js'), 'ebbtide rbac | kubectl apply -f -');
}
