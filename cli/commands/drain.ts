import { requestDrain } from '../../lambda/drain/requests.js';
import { paused } from '../../lambda/policy/stand-down.js';
import { shellWord } from '../format.js';
import { Deployment } from '../live/deployment.js';
import { lastIterationOf } from '../live/status.js';
import { type LiveOptions, nodeNameOf } from '../options.js';
import type { Terminal } from '../terminal/terminal.js';
import { toned } from '../terminal/text.js';

export async function runCommand(
  terminal: Terminal,
  options: LiveOptions,
  [operand = '']: readonly string[],
): Promise<void> {
  const node = nodeNameOf(operand);
  const deployment = await Deployment.require(terminal, options);
  const { settings, pause, status } = deployment.control;
  if (settings === undefined)
    throw new Error('No iteration has run yet, so none would start the drain. Run `ebbtide doctor`.');
  const { instanceId, group, removalId } = await requestDrain(deployment.context(), node);
  terminal.show(options.output, { node, instanceId, group, removalId }, () => [
    [toned('heading', `The next iteration starts to drain ${node}.`), '  ', toned('faint', `${group}, ${instanceId}`)],
    [`Follow it with \`ebbtide status\`, or stop it with \`ebbtide cancel ${shellWord(node)}\`.`],
  ]);
  const hold = pause
    ? paused(pause.value)
    : status && lastIterationOf(status.value, settings.value, Date.now()).standDown;
  if (hold) terminal.note(`The drain will wait. ${hold.message} ${hold.remedy}`);
}
