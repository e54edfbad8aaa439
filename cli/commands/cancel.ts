import { requestCancel } from '../../lambda/drain/requests.js';
import { Deployment } from '../live/deployment.js';
import { type LiveOptions, nodeNameOf } from '../options.js';
import type { Terminal } from '../terminal/terminal.js';
import { toned } from '../terminal/text.js';

export async function runCommand(
  terminal: Terminal,
  options: LiveOptions,
  [operand = '']: readonly string[],
): Promise<void> {
  const node = nodeNameOf(operand);
  const context = (await Deployment.require(terminal, options)).context();
  const { instanceId, group, removalId } = await requestCancel(context, node);
  await context.reporter.flush();
  terminal.show(options.output, { node, instanceId, group, removalId }, () => [
    [toned('heading', `The drain of ${node} is cancelled, and the node restored.`)],
    ['Pods that were already evicted do not come back.'],
  ]);
}
