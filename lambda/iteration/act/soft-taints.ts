import type { Taint } from '../../model/node.js';
import type { Plan } from '../../model/plan.js';
import { SECOND_MS } from '../../model/time.js';
import { CANDIDATE_TAINT } from '../../model/well-known.js';
import type { Actor } from './actor.js';

/** Only a hint to the scheduler, so a node that changed after it was read is left for the next iteration. */
export async function applySoftTaints(actor: Actor, { add, remove }: Plan['softTaints']): Promise<void> {
  const value = String(Math.floor(actor.nowMs / SECOND_MS));
  const taint: Taint = { key: CANDIDATE_TAINT, value, effect: 'PreferNoSchedule' };
  const changes = [...remove.map((node) => ({ node, added: [] })), ...add.map((node) => ({ node, added: [taint] }))];
  await actor.each('SoftTaint', changes, async ({ node: name, added }) => {
    const node = actor.nodes.get(name);
    if (!node) return;
    const others = node.taints.filter(({ key }) => key !== CANDIDATE_TAINT);
    await actor.context.cluster.patchNode(node, { taints: [...others, ...added] });
  });
}
