import { groupBy, sumBy } from '../../lambda/model/collections.js';
import { MINUTE_MS } from '../../lambda/model/time.js';
import { countedUnits } from '../account/scaling.js';
import { isCounted } from '../account/state.js';
import type { DesiredChange, SimGroup, SimInstance } from '../account/types.js';
import { appOf, HARD_TAINT, hasTaint, isReady, isWorkload, SOFT_TAINT } from '../cluster/facts.js';
import { NOT_READY } from '../cluster/kubelets.js';
import type { NodeObject, PodObject } from '../cluster/objects.js';
import { taintsOf } from '../machines.js';
import type { Run } from '../runtime/call.js';
import type { Moment } from './history.js';
import { dependsOnZone, hasOptedOut, isLaunching, podsPerNode } from './new-nodes.js';
import type { Watch } from './watch.js';

/** An instance younger than this must still be counted as upcoming. */
const SURELY_COMING_MS = 2 * MINUTE_MS;

/** Everything that could justify a scale-up at some time in a run, and the capacity that was upcoming when it began. */
interface Demand {
  readonly pods: Map<string | undefined, PodObject>;
  readonly leavingInstances: Set<string>;
  readonly comingByGroup: ReadonlyMap<string, number>;
}

/** Not Ready yet, not cordoned, and with only the taints of a new node. */
function isStarting(node: NodeObject, group: SimGroup): boolean {
  const expected = [NOT_READY.key, SOFT_TAINT, ...taintsOf(group).map(({ key }) => key)];
  return (
    !isReady(node) && !node.spec.unschedulable && (node.spec.taints ?? []).every(({ key }) => expected.includes(key))
  );
}

/** P5: capacity is requested once for each need. The bound is generous: it packs each workload on nodes of its own. */
export class ScaleUps {
  private readonly demandByRun = new Map<Run, Demand>();
  private readonly ownResizes = new Map<string, Moment>();

  constructor(private readonly watch: Watch) {
    const { account, autoscaler, cluster, gate } = watch.world;
    autoscaler.listen({
      started: (run) => {
        if (run.kind !== 'drain') this.demandByRun.set(run, this.open());
      },
      ended: (run) => this.demandByRun.delete(run),
    });
    cluster.store.pods.onChange(({ after }) => {
      if (after === undefined || after.spec.nodeName !== undefined) return;
      for (const { pods } of this.demandByRun.values()) pods.set(after.metadata.uid, after);
    });
    account.on('desired-changed', (change) => {
      const run = gate.current?.run;
      if (run === undefined) return;
      if (change.cause === 'set-call') this.check(change, run);
      this.ownResizes.set(change.group, watch.history.now());
    });
  }

  private open(): Demand {
    const { world } = this.watch;
    const comingByGroup = new Map(world.account.groups().map((group) => [group.name, this.coming(group)]));
    const pods = new Map(world.pendingPods().map((pod) => [pod.metadata.uid, pod]));
    return this.addLeaving({ pods, leavingInstances: new Set(), comingByGroup });
  }

  private addLeaving(demand: Demand): Demand {
    const { world, history } = this.watch;
    const recorded = new Set(world.records.open().map(({ instanceId }) => instanceId));
    for (const instance of world.account.groups().flatMap(({ instances }) => instances)) {
      const node = world.machines.nodeOf(instance);
      if (!node || !(recorded.has(instance.id) || hasTaint(node, HARD_TAINT) || history.isReclaimed(instance)))
        continue;
      demand.leavingInstances.add(instance.id);
      for (const pod of world.cluster.store.podsOn(node.metadata.name).filter(isWorkload))
        demand.pods.set(pod.metadata.uid, pod);
    }
    return demand;
  }

  private coming(group: SimGroup, desiredCapacity = group.desiredCapacity): number {
    const { world, history } = this.watch;
    const isComing = (instance: SimInstance): boolean => {
      const node = world.machines.nodeOf(instance);
      const isYoung = world.clock.nowMs() - instance.launchedAtMs < SURELY_COMING_MS;
      const isWell = isCounted(instance) && instance.machineState !== 'stopped' && !history.isReclaimed(instance);
      if (!isYoung || !isWell) return false;
      if (node === undefined) return !world.machines.hasJoined(instance);
      // A pod that tolerates everything can take a node before it is ready.
      return isStarting(node, group) && !world.cluster.store.podsOn(node.metadata.name).some(isWorkload);
    };
    const unmet = desiredCapacity - countedUnits(group);
    return Math.max(0, group.instances.filter(isComing).length + (isLaunching(group) ? unmet : Math.min(0, unmet)));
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
    const demand = this.demandByRun.get(run);
    const isComparable = history.resizedAt(group) < history.startOf(run);
    if (to > from && demand && isComparable) this.checkAmount(change, this.addLeaving(demand), run);
  }

  private checkAmount({ group: name, from, to }: DesiredChange, demand: Demand, run: Run): void {
    const { world, report } = this.watch;
    const group = world.account.group(name);
    if (group.spec.overrides?.some(({ weight = 1 }) => weight > 1)) return;
    const pods = [...demand.pods.values()];
    const workloads = [
      ...groupBy(pods, (pod) => `${appOf(pod)} ${JSON.stringify(pod.spec.containers)}`).values(),
    ].flatMap(([sample, ...rest]) =>
      sample ? [{ sample, count: rest.length + 1, perNode: podsPerNode(world, group, sample) }] : [],
    );
    const nodesForPods = sumBy(workloads, ({ sample, count, perNode }) =>
      dependsOnZone(sample) ? count : Math.ceil(count / Math.max(1, perNode)),
    );
    const reserve = this.reserveOf(group, from);
    const needed = nodesForPods + demand.leavingInstances.size + reserve;

    // A node in the wrong zone is no help, and a reserve or a replacement is tied to its group.
    const isTied = reserve > 0 || demand.leavingInstances.size > 0;
    const asGood = world.account.groups().filter((other) => {
      if (pods.some(dependsOnZone) || hasOptedOut(other)) return false;
      return (
        other === group ||
        (!isTied && workloads.every(({ sample, perNode }) => podsPerNode(world, other, sample) >= perNode))
      );
    });
    const coming = sumBy(asGood, (other) =>
      Math.min(demand.comingByGroup.get(other.name) ?? 0, this.coming(other, other === group ? from : undefined)),
    );
    if (to - from + coming <= needed) return;
    report(
      'P5',
      `${run.id} raised ${name} from ${from} to ${to}, with ${coming} on the way and at most ${needed} needed`,
    );
  }

  private reserveOf(group: SimGroup, desiredCapacity: number): number {
    const { settings } = this.watch.world.autoscaler;
    const headroom = settings.headroom.filter((each) => each.group === group.name);
    const minimums = [
      ...settings.scheduledMinimums.filter((each) => each.group === group.name).map(({ minSize }) => minSize),
      ...settings.explicitGroups.filter(({ name }) => name === group.name).map(({ min }) => min),
    ];
    const shortfall = Math.max(
      0,
      ...minimums.map((minimum) => minimum - desiredCapacity + this.coming(group, desiredCapacity)),
    );
    return sumBy(headroom, ({ nodes, pods }) => nodes + pods) + shortfall;
  }
}
