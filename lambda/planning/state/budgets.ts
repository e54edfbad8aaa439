import { CAUSES, type DrainCause } from '../../model/causes.js';
import type { Pdb } from '../../model/cluster.js';
import { getOrAdd } from '../../model/collections.js';
import { finding, WAIT, type Finding } from '../../model/finding.js';
import type { Instance } from '../../model/group.js';
import type { Blocker } from '../../model/plan.js';
import { isWorkload, needsEviction, podKey } from '../../model/pod.js';
import { chargedPdb } from '../../policy/drain-rules/pdb.js';
import { ZoneCounts } from '../../policy/zone-balance.js';
import type { UndoLog } from '../../scheduling/undo-log.js';
import { groupOf, type ClusterState } from './cluster-state.js';
import { isManaged, type ManagedNode } from './nodes.js';
import { UndoMap } from './undo-map.js';

/** Counts the drains that run at once against the parallelism limits, the disruption budget, PDBs and zone balance. */
export class DisruptionBudgets {
  private readonly evictionsByPdb: UndoMap<Pdb, number>;
  /** By instance id. */
  private readonly draining: UndoMap<string, ManagedNode>;
  /** What a budget in percent is a share of. */
  private readonly startedNodes: number;
  /** By group and zone. It holds only for the counts that it was worked out with. */
  private zoneAnswers = { counts: {}, byZone: new Map<string, boolean>() };
  private counts = { removals: 0, evicting: 0, budgeted: 0 };

  constructor(
    private readonly cluster: ClusterState,
    private readonly undoLog: UndoLog,
  ) {
    this.evictionsByPdb = new UndoMap(undoLog);
    this.draining = new UndoMap(undoLog);
    const managed = cluster.nodes.filter(isManaged);
    this.startedNodes = managed.filter(({ condition }) => ['ready', 'unready', 'draining'].includes(condition)).length;
  }

  charge(managed: ManagedNode, cause: DrainCause): void {
    const toEvict = managed.pods.filter(needsEviction);
    const onlyAwaitsGrace = managed.condition === 'draining' && toEvict.length === 0 && managed.pods.some(isWorkload);
    const before = this.counts;
    this.counts = {
      removals: before.removals + Number(!onlyAwaitsGrace),
      evicting: before.evicting + Number(toEvict.length > 0),
      budgeted: before.budgeted + Number(CAUSES[cause].isBudgeted),
    };
    this.undoLog.record(() => (this.counts = before));
    this.draining.set(managed.instance.id, managed);
    for (const pod of toEvict) {
      const pdb = chargedPdb(pod, this.cluster.rules);
      if (pdb) this.evictionsByPdb.set(pdb, (this.evictionsByPdb.get(pdb) ?? 0) + 1);
    }
  }

  /** The limit that one more drain, of this node, would break. */
  holdOn({ pods }: ManagedNode): Finding | undefined {
    const { settings } = this.cluster;
    const { removals, evicting, budgeted } = this.counts;
    const full = (flag: string): Finding =>
      finding('Parallelism', `As many removals are under way as --${flag} allows.`, `Wait, or raise --${flag}.`);
    if (removals >= settings.maxScaleDownParallelism) return full('max-scale-down-parallelism');
    if (evicting >= settings.maxDrainParallelism && pods.some(needsEviction)) return full('max-drain-parallelism');
    const budget = settings.disruptionBudget;
    if (!budget) return undefined;
    const allowed = budget.unit === 'nodes' ? budget.amount : Math.ceil((budget.amount * this.startedNodes) / 100);
    if (budgeted < allowed) return undefined;
    return finding(
      'DisruptionBudget',
      `The disruption budget allows ${String(allowed)} voluntary drains at once.`,
      WAIT,
    );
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
      return [{ pod: podKey(pod), ...finding('NotEnoughPdb', message, WAIT) }];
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
}
