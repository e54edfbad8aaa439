import type { Context } from '../../lambda/context.js';
import { observe } from '../../lambda/iteration/observe.js';
import type { ControlState } from '../../lambda/store/control.js';
import type { IterationStatus } from '../../lambda/store/status.js';
import type { ConnectionOptions } from '../options.js';
import type { LoadedSituation, Situation } from '../situation.js';
import type { Terminal } from '../terminal/terminal.js';
import { readCatalog } from './catalog.js';
import { Connection } from './connection.js';
import { Deployment } from './deployment.js';

/** The Kubernetes client's errors name their source, but the AWS SDK's do not. */
function nameAccountFailure({ cluster, account }: IterationStatus['reached']): void {
  if (cluster?.isReached && account?.isReached === false)
    throw new Error(`cannot read the Auto Scaling groups: ${account.message}`);
}

/** Reads as an iteration does. */
export async function observeSituation(
  terminal: Terminal,
  context: Context,
  control: ControlState,
): Promise<Situation> {
  const { snapshot, memory, unreadable, unreadableProtections } = await terminal.during(
    'reading the cluster and the account',
    () => observe(context, control, nameAccountFailure),
  );
  for (const { message } of [...unreadable, ...memory.unreadable, ...unreadableProtections]) terminal.note(message);
  return { snapshot, memory: memory.value, settings: context.settings, nowMs: context.clock.nowMs() };
}

/** Works before Ebbtide is deployed, too. */
export async function readLiveSituation(
  terminal: Terminal,
  options: ConnectionOptions,
  flags: readonly string[],
): Promise<LoadedSituation> {
  const deployment = await Deployment.find(terminal, new Connection(terminal, options));
  if (!deployment.exists)
    terminal.note(`${await deployment.describeAbsence()} Timers start now, and settings come from the flags.`);
  const situation = await observeSituation(
    terminal,
    deployment.context(deployment.settings(flags)),
    deployment.control,
  );
  return { ...situation, readCatalog: () => readCatalog(terminal, deployment.connection, situation.snapshot.groups) };
}
