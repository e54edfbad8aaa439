import { SECOND_MS } from '../../lambda/model/time.js';
import { HARD_TAINT, hasTaint } from '../cluster/facts.js';
import { keyOf, type ApiObject } from '../cluster/objects.js';
import { addOddClaim, collectionOf, makeOdd, ODD_KINDS, type OddKind } from '../cluster/oddities.js';
import type { Random } from '../random.js';
import type { World } from '../world.js';

/** Nodes that are being drained and their pods come first, half of the time. */
function pickObject({ cluster: { store } }: World, random: Random, kind: OddKind): ApiObject | undefined {
  const draining = store.nodes.all().filter((node) => hasTaint(node, HARD_TAINT));
  const pods = draining.flatMap(({ metadata }) => store.podsOn(metadata.name));
  const involved: readonly ApiObject[] = kind === 'Node' ? draining : kind === 'Pod' ? pods : [];
  return random.pick(involved.length > 0 && random.chance(0.5) ? involved : collectionOf(store, kind).all());
}

/** Makes an object odd until `endsAtMs` at the latest, or adds an odd claim that stays for good. */
export function strikeWithOddObject(world: World, random: Random, endsAtMs: number): void {
  const { clock, cluster, trace } = world;
  const kind = random.pick<OddKind>([...ODD_KINDS, 'Pod', 'Pod', 'Node']) ?? 'Pod';
  const object = pickObject(world, random, kind);
  if (object === undefined) {
    trace.note('ODD claim');
    addOddClaim(cluster.store, `odd-${random.integer(1, 5)}`);
    return;
  }
  trace.note(`ODD ${kind} ${keyOf(object)}`);
  const mend = makeOdd(cluster.store, kind, keyOf(object));
  clock.schedule(Math.min(random.integer(20, 900) * SECOND_MS, endsAtMs - clock.nowMs()), mend);
}
