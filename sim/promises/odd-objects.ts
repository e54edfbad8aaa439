import type { SimInstance } from '../account/types.js';
import { budgetsOver } from '../cluster/budgets.js';
import { isAlive, isDaemon, isFinished } from '../cluster/facts.js';
import { keyOf, type ApiObject, type PodObject } from '../cluster/objects.js';
import { collectionOf, isOdd, NOVEL, ODD_KINDS, VAST, type OddKind } from '../cluster/oddities.js';
import type { Run } from '../runtime/call.js';
import { onTermination, type Watch } from './watch.js';

/** Of each kind, a log need name no more than this. */
const MOST_NAMED = 20;
const AWS_CAUSES = ['spot-interruption', 'lifecycle-hook'];

function nameOf(kind: OddKind, object: ApiObject): string {
  return `${kind} ${keyOf(object)}`;
}

/** P15, for objects: an odd one is named in the log, keeps what depends on it, and fails no invocation. */
export class OddObjects {
  /** By kind and name, for as long as the object is odd. */
  private readonly oddSinceMs = new Map<string, number>();
  private readonly named = new Set<string>();

  constructor(private readonly watch: Watch) {
    const { world, report } = watch;
    const { cluster, autoscaler, gate } = world;
    for (const kind of ODD_KINDS) {
      collectionOf(cluster.store, kind).onChange(({ before, after }) => this.note(kind, before, after));
    }
    const reporting = new Set<string>();
    autoscaler.listenToOutput({
      logged: ({ event, object, iterationId }) => {
        if (event === 'notice' && object !== undefined) this.named.add(object);
        if (event === 'iteration-finished') reporting.add(iterationId);
      },
    });
    let lastElsewhereMs = -Infinity;
    gate.observe({
      arriving: () => {
        if (world.reachedCluster !== cluster) lastElsewhereMs = world.clock.nowMs();
      },
    });
    autoscaler.listen({
      ended: (run) => {
        if (reporting.delete(run.id) && lastElsewhereMs < run.startedAtMs) this.checkNamed(run);
        // An operator's command is refused by throwing.
        const message = run.kind !== 'operator' && run.error instanceof Error ? run.error.message : '';
        if ([VAST, NOVEL].some((value) => message.includes(value))) report('P15', `${run.id} failed: ${message}`);
      },
    });
    cluster.store.pods.onChange(({ before }) => {
      if (gate.current?.operation === 'evict pods' && before && isAlive(before))
        this.checkEviction(before, gate.current.run);
    });
    onTermination(world, (instance, { run }) => this.checkNode(instance, run, `terminated ${instance.id}`));
  }

  private note(kind: OddKind, before: ApiObject | undefined, after: ApiObject | undefined): void {
    if (after && isOdd(after, kind) && !(kind === 'Pod' && isFinished(after as PodObject))) {
      const name = nameOf(kind, after);
      if (!this.oddSinceMs.has(name)) this.oddSinceMs.set(name, this.watch.world.clock.nowMs());
    } else if (before && this.oddSinceMs.size > 0) {
      this.oddSinceMs.delete(nameOf(kind, before));
    }
  }

  /** Every read of the run showed it so. */
  private wasOddFor({ startedAtMs }: Run, name: string): boolean {
    return (this.oddSinceMs.get(name) ?? Infinity) < startedAtMs;
  }

  private checkNamed(run: Run): void {
    for (const kind of ODD_KINDS) {
      const isOfKind = (name: string): boolean => name.startsWith(`${kind} `);
      const odd = [...this.oddSinceMs.keys()].filter(isOfKind);
      const unnamed = odd.find((name) => this.wasOddFor(run, name) && !this.named.has(name));
      if (unnamed === undefined || [...this.named].filter(isOfKind).length >= MOST_NAMED) continue;
      this.watch.report('P15', `${run.id} finished, and no notice has named ${unnamed}`);
    }
  }

  /** Only AWS's deadline and an operator's `--disrupt` override an odd object. */
  private isOverridden(instance: SimInstance): boolean {
    const { cause = '', consent } = this.watch.world.records.ofInstance(instance.id) ?? {};
    const isPressing = cause === 'maintenance' && this.watch.deadlines.isNear(instance);
    return AWS_CAUSES.includes(cause) || isPressing || consent?.disrupts === true;
  }

  private checkEviction(pod: PodObject, run: Run): void {
    const { world, report } = this.watch;
    const { store } = world.cluster;
    const node = store.nodes.get(pod.spec.nodeName);
    const instance = node && world.machines.instanceOf(node);
    if (!instance || this.isOverridden(instance)) return;
    const deed = `evicted ${pod.metadata.name}`;
    const budgets = isDaemon(pod) ? [] : budgetsOver(store, pod);
    const odd = [nameOf('Pod', pod), ...budgets.map((budget) => nameOf('PodDisruptionBudget', budget))].find((name) =>
      this.wasOddFor(run, name),
    );
    if (odd === undefined) this.checkNode(instance, run, deed);
    else report('P15', `${run.id} ${deed}, in spite of the odd ${odd}`);
  }

  private checkNode(instance: SimInstance, run: Run, deed: string): void {
    const { world, report } = this.watch;
    const node = world.machines.nodeOf(instance);
    if (!node || this.isOverridden(instance)) return;
    const pods = world.cluster.store.podsOn(node.metadata.name).filter(isAlive);
    const odd = [nameOf('Node', node), ...pods.map((pod) => nameOf('Pod', pod))].find((name) =>
      this.wasOddFor(run, name),
    );
    if (odd !== undefined) report('P15', `${run.id} ${deed}, in spite of the odd ${odd}`);
  }
}
