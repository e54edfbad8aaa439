import { Option } from 'commander';
import { SECOND_MS } from '../../lambda/model/time.js';
import { nowOption, outputOption, parseSpanMs, withConnectionOptions } from '../options.js';
import { type Bind, type Declare, INPUTS, live } from './declare.js';

export function declareQuestions(declare: Declare, bind: Bind): void {
  const status = declare(
    'status',
    'show groups, drains, backoffs and the last iteration',
    'Show the last iteration, any pause, the groups with their backoffs, pending pods, unready nodes, ' +
      'the drains with what they wait for, those that failed lately, and the nodes that are outdated.',
  ).option('--all', 'list every pending pod, unready node, queued drain, failed drain and outdated node');
  bind(live(status), () => import('../commands/status.js'));

  const why = declare(
    'why',
    'explain a node that stays, a pending pod, or a group',
    'Give the verdict on one node or pod, with every cause and its remedy. For a group, show its next node and the source of each fact.',
  )
    .usage('<node/NAME | pod/NAMESPACE/NAME | group/NAME> [FILE...] [options]')
    .argument('<subject>', 'node/NAME, pod/NAMESPACE/NAME or group/NAME')
    .argument('[inputs...]', `${INPUTS}, as for plan`)
    .allowUnknownOption()
    .addOption(nowOption());
  bind(
    live(why),
    () => import('../commands/why.js'),
    'ebbtide why node/ip-10-0-1-14',
    'ebbtide why pod/shop/web-1 snapshot.json',
    'ebbtide why group/general',
  );

  const savings = declare(
    'savings',
    'rank what you could change to pay less',
    'Plan again with each change that could lower the bill: the remedy of a blocking workload, a minimum, a setting, ' +
      'or another instance type. Rank them by what they save in a month, and change nothing.',
  )
    .usage('[FILE...] [options] [--setting=value...]')
    .argument('[inputs...]', `${INPUTS}, as for plan`)
    .allowUnknownOption()
    .option('--all', 'list every change that was tried')
    .addOption(
      new Option('--time-limit <duration>', 'wind up the planning after this long')
        .argParser(parseSpanMs)
        .default(30 * SECOND_MS, '30s'),
    )
    .addOption(nowOption());
  bind(
    live(savings),
    () => import('../commands/savings.js'),
    'ebbtide savings',
    'ebbtide savings cluster.yaml account.json',
  );

  const doctor = declare(
    'doctor',
    'check access, RBAC, tags, the deployment and other autoscalers',
    'Look for what keeps Ebbtide from working, and give the fix for each finding. Exits with 1 if a check fails.',
  )
    .usage('[options] [--setting=value...]')
    .argument('[flags...]', 'before Ebbtide is deployed: the settings that it will have')
    .allowUnknownOption();
  bind(live(doctor), () => import('../commands/doctor.js'));

  const snapshot = declare(
    'snapshot',
    'save the cluster and account, for plan or a bug report',
    'Print what the planner reads, as one JSON document. It holds names, labels and tags, ' +
      'but no environment values, commands, arguments, images, secrets or user data.',
  )
    .usage('[options] [--setting=value...]')
    .argument('[flags...]', "Cluster Autoscaler's flags, as for plan")
    .allowUnknownOption()
    .addOption(outputOption(['json']));
  bind(withConnectionOptions(snapshot), () => import('../commands/snapshot.js'), 'ebbtide snapshot > snapshot.json');
}
