import type { Node, NodePatch } from '../model/node.js';
import type { ClusterPort } from '../ports/cluster.js';

const MAX_TRIES = 5;

/** Patches the node as it now is. False when it is gone, or `patchFor` finds nothing to do. */
export async function patchFreshNode(
  cluster: ClusterPort,
  name: string,
  patchFor: (node: Node) => NodePatch | undefined,
): Promise<boolean> {
  for (let tries = 0; tries < MAX_TRIES; tries++) {
    const node = await cluster.readNode(name);
    const patch = node && patchFor(node);
    if (!patch) return false;
    const outcome = await cluster.patchNode(node, patch);
    if (outcome !== 'conflict') return outcome === 'patched';
  }
  throw new Error(`The node ${name} kept changing while it was being patched.`);
}
