import type { Plan } from '../../model/plan.js';
import type { ChangeLog } from '../../reporting/change-log.js';
import type { Actor } from './actor.js';
import { reconcile } from './reconcile.js';
import { Removals } from './removals.js';
import { scaleUp } from './scale-up.js';
import { applySoftTaints } from './soft-taints.js';
import { writeStatus } from './status.js';
import { liftProtections, withdraw } from './withdrawal.js';

/** What serves pending pods comes first, in case time runs out. */
export async function act(actor: Actor, plan: Plan, changes: ChangeLog): Promise<void> {
  const removals = new Removals(actor);
  const forReplacement = plan.scaleUps.filter(({ reason }) => reason === 'Replacement');
  const forDemand = plan.scaleUps.filter(({ reason }) => reason !== 'Replacement');
  await actor.each('ScaleUp', forDemand, (each) => scaleUp(actor, each));
  // Without every record, the plan has mistaken some drains.
  if (actor.observation.unreadable.length > 0) return;

  await actor.each('Adopt', plan.adoptions, (each) => removals.adopt(each));
  const areCancelled = await actor.each('Cancel', plan.cancelledDrains, (each) => removals.cancel(each));
  await actor.each('Withdraw', plan.withdrawals, (each) => withdraw(actor, each));
  // The plan may have moved pods onto a node whose drain could not be cancelled after all.
  if (areCancelled) {
    await actor.each('Drain', [...plan.drains, ...plan.unregisteredRemovals], (each) => removals.start(each));
    // Recorded before the launch, or a crash would leave a new node that nothing was bought for.
    if (await actor.each('Replace', plan.replacements, (each) => removals.awaitReplacement(each))) {
      await actor.each('ScaleUp', forReplacement, (each) => scaleUp(actor, each));
    }
  }
  await reconcile(actor);
  await liftProtections(actor);
  await applySoftTaints(actor, plan.softTaints);
  await writeStatus(actor, plan, changes);
}
