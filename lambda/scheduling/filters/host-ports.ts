import { type HostPort, type Pod, podKey } from '../../model/pod.js';
import type { Filter } from './filter.js';

const EVERY_ADDRESS = '0.0.0.0';

function collide(left: HostPort, right: HostPort): boolean {
  if (left.port !== right.port || left.protocol !== right.protocol) return false;
  return left.ip === right.ip || left.ip === EVERY_ADDRESS || right.ip === EVERY_ADDRESS;
}

export const hostPorts: Filter<{ readonly wanted: HostPort; readonly holder: Pod }> = {
  find: ({ pod }, _node, nodeInfo) => {
    for (const wanted of pod.needs.hostPorts) {
      const held = nodeInfo.placements.find((other) => other.pod.needs.hostPorts.some((port) => collide(port, wanted)));
      if (held !== undefined) return { wanted, holder: held.pod };
    }
    return undefined;
  },
  keyOf: ({ needs }) => needs.hostPorts,
  describe: ({ wanted, holder }) => ({
    reason: 'HostPortInUse',
    message: `host port ${wanted.port}/${wanted.protocol} is held by ${podKey(holder)}`,
    remedy: 'Use another host port, or none.',
  }),
};
