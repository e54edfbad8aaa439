import { CAUSES, isQueuedFirst, isRoll, type DrainCause } from '../../model/causes.js';
import type { Pdb } from '../../model/cluster.js';
import { getOrAdd } from '../../model/collections.js';
import { counted, finding, WAIT, type Finding } from '../../model/finding.js';
import type { Instance } from '../../model/group.js';
import type { Blocker } from '../../model/plan.js';
import { isWorkload, needsEviction, podKey, type Pod } from '../../model/pod.js';
import { isLeftToFinish } from '../../policy/drain-rules/batch.js';
import { chargedPdb, NOT_ENOUGH_PDB } from '../../policy/drain-rules/pdb.js';
import type { Workload } from '../../policy/workloads.js';
import { ZoneCounts } from '../../policy/zone-balance.js';
import type { UndoLog } from '../../scheduling/undo-log.js';
import { groupOf, type ClusterState } from './cluster-state.js';
import { isManaged, termsOf, type ManagedNode } from './nodes.js';
import { UndoMap } from './undo-map.js';

const DEFAULT_ROLL_BUDGET = { amount: 10, unit: 'percent' } as const;

/** Counts the drains that run at once against the parallelism limits, the disruption budget, PDBs and zone balance. */
export class DisruptionBudgets {
  private readonly evictionsByPdb: UndoMap<Pdb, number>;
  /** By instance id. */
  private readonly draining: UndoMap<string, ManagedNode>;
  /** The nodes of a roll that wait for their replacement. Each has its place in the budgets kept for it. */
  private readonly waiting: UndoMap<ManagedNode, true>;
  private readonly rollingNames: UndoMap<string, true>;
  /** What a budget in percent is a share of. */
  private readonly startedNodes: number;
  /** These two hold only for the counts that they were worked out with. */
  private zoneAnswers = { counts: {}, byZone: new Map<string, boolean>() };
  private drained = { counts: {}, workloads: new Set<Workload | undefined>() };
  private counts = { removals: 0, evicting: 0, budgeted: 0, rollsEvicting: 0 };

  constructor(
    private readonly cluster: ClusterState,
    private readonly undoLog: UndoLog,
  ) {
    this.evictionsByPdb = new UndoMap(undoLog);
    this.draining = new UndoMap(undoLog);
    this.waiting = new UndoMap(undoLog);
    this.rollingNames = new UndoMap(undoLog);
    const managed = cluster.nodes.filter(isManaged);
    this.startedNodes = managed.filter(({ condition }) => ['ready', 'unready', 'draining'].includes(condition)).length;
  }

  /** Whether a drain of a roll is doing more than wait for batch pods. */
  get isRollMoving(): boolean {
    return this.counts.rollsEvicting > 0;
  }

  charge(managed: ManagedNode, cause: DrainCause): void {
    const toEvict = this.podsToEvict(managed, cause);
    const onlyWaits = managed.condition === 'draining' && toEvict.length === 0 && managed.pods.some(isWorkload);
    const onlyAwaitsBatch = toEvict.length === 0 && managed.pods.some(needsEviction);
    const before = this.counts;
    this.counts = {
      removals: before.removals + Number(!onlyWaits),
      evicting: before.evicting + Number(toEvict.length > 0),
      budgeted: before.budgeted + Number(CAUSES[cause].budget !== 'none'),
      rollsEvicting: before.rollsEvicting + Number(isRoll(cause) && !onlyAwaitsBatch),
    };
    this.undoLog.record(() => (this.counts = before));
    this.draining.set(managed.instance.id, managed);
    this.waiting.delete(managed);
    if (isRoll(cause)) this.rollingNames.set(managed.node.name, true);
    for (const pod of toEvict) {
      const pdb = chargedPdb(pod, this.cluster.rules);
      if (pdb) this.evictionsByPdb.set(pdb, (this.evictionsByPdb.get(pdb) ?? 0) + 1);
    }
  }

  chargeWaiting(managed: ManagedNode, cause: DrainCause): void {
    if (isRoll(cause)) this.waiting.set(managed, true);
  }

  /** The limit that one more drain, of this node, would break. */
  holdOn(managed: ManagedNode, cause: DrainCause): Finding | undefined {
    const { settings } = this.cluster;
    const { removals, evicting, budgeted } = this.counts;
    const kept = isRoll(cause) && !this.waiting.has(managed) ? this.waiting.size : 0;
    const full = (flag: string): Finding =>
      finding('Parallelism', `As many removals are under way as --${flag} allows.`, `Wait, or raise --${flag}.`);
    if (removals + kept >= settings.maxScaleDownParallelism) return full('max-scale-down-parallelism');
    if (evicting + kept >= settings.maxDrainParallelism && managed.pods.some(needsEviction))
      return full('max-drain-parallelism');
    const budget = settings.disruptionBudget ?? (isRoll(cause) ? DEFAULT_ROLL_BUDGET : undefined);
    if (!budget) return undefined;
    const nodes = budget.unit === 'nodes' ? budget.amount : Math.ceil((budget.amount * this.startedNodes) / 100);
    // A budget of zero stops Ebbtide's own drains, and not those that an operator or AWS asks for.
    const allowed = Math.max(nodes, Number(isQueuedFirst(cause)));
    if ((settings.disruptionBudget ? budgeted : this.rollingNames.size) + kept < allowed) return undefined;
    const [holder] = this.rollingNames.keys();
    const taken = holder === undefined ? '' : `, and ${holder} is being removed`;
    const message = `The disruption budget allows ${counted(allowed, 'such drain')} at once${taken}.`;
    return finding('DisruptionBudget', message, 'Wait, or raise --disruption-budget.');
  }

  /** Whether one of its pods is on a node that is being drained. */
  isDraining(workload: Workload | undefined): boolean {
    const { workloadOf } = this.cluster.rules;
    if (this.drained.counts !== this.counts) {
      const pods = [...this.draining.values()].flatMap((managed) => managed.pods);
      this.drained = { counts: this.counts, workloads: new Set(pods.map(workloadOf)) };
    }
    return this.drained.workloads.has(workload);
  }

  /** One drain may need more evictions than a PDB allows at once, since it evicts in turn. Two may not share one. */
  blockersOn({ pods }: ManagedNode): Blocker[] {
    if (this.evictionsByPdb.size === 0) return [];
    const charges = pods.filter(needsEviction).map((pod) => ({ pod, pdb: chargedPdb(pod, this.cluster.rules) }));
    return charges.flatMap(({ pod, pdb }) => {
      const spent = pdb && this.evictionsByPdb.get(pdb);
      if (!pdb || spent === undefined) return [];
      if (spent + charges.filter((charge) => charge.pdb === pdb).length <= pdb.disruptionsAllowed) return [];
      const message = `Other drains leave too little of what its disruption budget ${pdb.name} allows.`;
      return [{ pod: podKey(pod), ...finding(NOT_ENOUGH_PDB, message, WAIT) }];
    });
  }

  /** Whether the zones would be unbalanced for a while, depending on which drain ends first. */
  wouldUnbalance(managed: ManagedNode): boolean {
    const { instance } = managed;
    const isGone = (other: Instance): boolean => {
      // In another zone only an empty node is sure to go soon: a drain may take hours, or be cancelled.
      const draining = this.draining.get(other.id);
      return draining !== undefined && (other.zone === instance.zone || !draining.pods.some(isWorkload));
    };
    if (this.zoneAnswers.counts !== this.counts) this.zoneAnswers = { counts: this.counts, byZone: new Map() };
    return getOrAdd(this.zoneAnswers.byZone, `${managed.groupName} ${instance.zone}`, () =>
      new ZoneCounts(groupOf(this.cluster, managed).group, isGone).wouldUnbalance([instance]),
    );
  }

  private podsToEvict(managed: ManagedNode, cause: DrainCause): Pod[] {
    const { settings, nowMs } = this.cluster;
    const terms = termsOf(managed, cause, nowMs);
    return managed.pods.filter((pod) => needsEviction(pod) && !isLeftToFinish(pod, settings, terms));
  }
}
