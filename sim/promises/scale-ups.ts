import { sumBy } from '../../lambda/model/collections.js';
import { SECOND_MS } from '../../lambda/model/time.js';
import type { DesiredChange } from '../account/types.js';
import type { PodObject } from '../cluster/objects.js';
import type { Run } from '../runtime/call.js';
import { batchesOf, comingNodes, Demand, reserveOf } from './demand.js';
import type { Moment } from './history.js';
import { dependsOnZone, hasOptedOut, podsPerNode } from './new-nodes.js';
import type { Watch } from './watch.js';

/** Everything that could justify a scale-up at some time in a run, and the capacity that was upcoming when it began. */
interface Outlook {
  readonly demand: Demand;
  readonly comingByGroup: ReadonlyMap<string, number>;
}

/** P5: capacity is requested once for each need. */
export class ScaleUps {
  private readonly outlookByRun = new Map<Run, Outlook>();
  private readonly ownResizes = new Map<string, Moment>();

  constructor(private readonly watch: Watch) {
    const { account, autoscaler, cluster, gate } = watch.world;
    autoscaler.listen({
      started: (run) => {
        if (run.kind === 'drain') return;
        const comingByGroup = new Map(account.groups().map((group) => [group.name, comingNodes(watch, group)]));
        this.outlookByRun.set(run, { demand: new Demand(watch), comingByGroup });
      },
      ended: (run) => this.outlookByRun.delete(run),
    });
    cluster.store.pods.onChange(({ after }) => {
      if (after === undefined || after.spec.nodeName !== undefined) return;
      for (const { demand } of this.outlookByRun.values()) demand.addPod(after);
    });
    account.on('desired-changed', (change) => {
      const run = gate.current?.run;
      if (run === undefined) return;
      if (change.cause === 'set-call') this.check(change, run);
      this.ownResizes.set(change.group, watch.history.now());
    });
  }

  private check(change: DesiredChange, run: Run): void {
    const { history, report } = this.watch;
    const { group, from, to } = change;
    if (
      !history.hasRead(run, `group ${group}`) ||
      history.isAfterRead(this.ownResizes.get(group), run, `group ${group}`)
    ) {
      report('P5', `${run.id} set ${group} from ${from} to ${to} without a fresh read`);
    }
    const outlook = this.outlookByRun.get(run);
    const isComparable = history.resizedAt(group) < history.startOf(run);
    if (to > from && outlook && isComparable) this.checkAmount(change, outlook, run);
  }

  private checkAmount({ group: name, from, to }: DesiredChange, { demand, comingByGroup }: Outlook, run: Run): void {
    const { watch } = this;
    const { world, report } = watch;
    const group = world.account.group(name);
    if (group.spec.overrides?.some(({ weight = 1 }) => weight > 1)) return;
    demand.addLeaving();
    const { pods } = demand;
    const batches = batchesOf(world, group, pods);
    const reserve = reserveOf(watch, group, from);
    const needed = demand.nodesIn(group) + reserve;

    // A node in the wrong zone is no help, and a reserve, a replacement or a probe is tied to its group.
    const isZonal = pods.some(dependsOnZone);
    const isTied = isZonal || reserve > 0 || demand.hasLeavingNodes || demand.mayProbe(group);
    const asGood = world.account.groups().filter((other) => {
      if ((isZonal && demand.hasLeavingNodes) || hasOptedOut(other)) return false;
      return (
        other === group ||
        (!isTied && batches.every(({ sample, perNode }) => podsPerNode(world, other, sample) >= perNode))
      );
    });
    // What was launched while the zonal pods waited counts against their allowance, wherever it landed.
    const createdAtMs = (pod: PodObject): number => Date.parse(pod.metadata.creationTimestamp ?? '') + SECOND_MS;
    const sinceMs = isZonal ? Math.max(...pods.map(createdAtMs)) : undefined;
    const coming = sumBy(asGood, (other) =>
      Math.min(
        comingByGroup.get(other.name) ?? 0,
        comingNodes(watch, other, other === group ? from : undefined, sinceMs),
      ),
    );
    if (to - from + coming <= needed) return;
    report(
      'P5',
      `${run.id} raised ${name} from ${from} to ${to}, with ${coming} on the way and at most ${needed} needed`,
    );
  }
}
