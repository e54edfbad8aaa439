import { countsOf, sumBy } from '../../lambda/model/collections.js';
import type { Plan } from '../../lambda/model/plan.js';
import { hasResourceClaims, isWorkload } from '../../lambda/model/pod.js';
import { SCALE_DOWN_DISABLED_ANNOTATION } from '../../lambda/model/well-known.js';
import { makePlan } from '../../lambda/planning/planner.js';
import { carryOut } from './carry-out.js';
import type { BilledNode, SteadyState } from './steady-state.js';

/** A plan tries swaps for only a few nodes, in turns, so one that finds none is not the last word. */
const IDLE_ROUNDS = { atLeast: 3, perNode: 1 / 5 };

/** What a round has left. */
export interface Outcome {
  readonly billed: readonly BilledNode[];
  readonly pendingPods: number;
}

function outcomeOf({ billed, snapshot }: SteadyState): Outcome {
  return { billed, pendingPods: sumBy(snapshot.cluster.pods, (pod) => Number(pod.nodeName === undefined)) };
}

/** Where a cluster is heading under a steady load. Each round makes a plan and carries it out. Pure. */
export class Projection {
  /** The latest. */
  plan?: Plan;
  private readonly outcomes: Outcome[] = [];
  private readonly seen = new Set<string>();
  private idleRounds = 0;
  /** Nodes whose pods could not be moved after all. Nor can those with DRA claims, which nothing here allocates anew. */
  private readonly kept: Set<string | undefined>;

  /** Once it `expectsSwaps`, or has made one, it waits until every node is likely to have had a turn. */
  constructor(
    public state: SteadyState,
    private expectsSwaps = false,
  ) {
    const claiming = state.snapshot.cluster.pods.filter((pod) => isWorkload(pod) && hasResourceClaims(pod));
    this.kept = new Set(claiming.map(({ nodeName }) => nodeName));
    this.record();
  }

  get rounds(): number {
    return this.outcomes.length - 1;
  }

  /** The last rounds changed nothing, or came back to where an earlier one had been. */
  get isSettled(): boolean {
    const { settings, billed } = this.state;
    if (settings.consolidation !== 'replace') return this.idleRounds > 0;
    const turns = this.expectsSwaps ? billed.length * IDLE_ROUNDS.perNode : 0;
    return this.idleRounds >= Math.max(IDLE_ROUNDS.atLeast, turns);
  }

  /** Plays any of these rounds that it has yet to. */
  after(rounds: number): Outcome {
    while (this.rounds < rounds) this.playRound();
    return this.outcomes[rounds] ?? outcomeOf(this.state);
  }

  playRound(): void {
    const { snapshot, settings, nowMs } = this.state;
    const nodes = snapshot.cluster.nodes.map((node) =>
      this.kept.has(node.name) ? { ...node, annotations: { [SCALE_DOWN_DISABLED_ANNOTATION]: 'true' } } : node,
    );
    const cluster = { ...snapshot.cluster, nodes };
    const { plan, memory } = makePlan({ ...snapshot, cluster }, this.state.memory, settings, nowMs);
    const { after, stuck } = carryOut(this.state, plan);
    // Another drain may have taken a node's room, and then the next plan decides.
    if (stuck.length === plan.drains.length + plan.replacements.length) for (const name of stuck) this.kept.add(name);
    this.state = { ...after, memory: { ...memory, purchases: {} }, nowMs: nowMs + settings.scanIntervalMs };
    this.plan = plan;
    this.expectsSwaps ||= plan.replacements.length > 0;
    this.record();
  }

  private record(): void {
    const outcome = outcomeOf(this.state);
    const counts = countsOf(outcome.billed.map(({ group, dollarsPerHour }) => `${group} ${dollarsPerHour}`).sort());
    const key = JSON.stringify([counts, outcome.pendingPods, this.kept.size, this.state.memory.resumeAt]);
    this.idleRounds = this.seen.has(key) ? this.idleRounds + 1 : 0;
    this.seen.add(key);
    this.outcomes.push(outcome);
  }
}
