import { countsOf, sumBy } from '../../lambda/model/collections.js';
import { HOURS_PER_MONTH, totalDollars } from '../format.js';
import type { Trial } from './change.js';
import { type Outcome, Projection } from './projection.js';
import type { BilledNode, SteadyState } from './steady-state.js';

/** What a change does to the bill. */
export interface Effect {
  /** Absent when a node that goes or comes has no price. */
  readonly dollarsPerMonth?: number;
  /** By group. */
  readonly nodesRemoved: Readonly<Record<string, number>>;
  readonly nodesAdded: Readonly<Record<string, number>>;
  /** Time ran out while nodes were still changing. The figures are those reached by then. */
  readonly isCutShort: boolean;
}

const NO_EFFECT = { dollarsPerMonth: 0, nodesRemoved: {}, nodesAdded: {} };

export function inCents(dollars: number): number {
  return Math.round(dollars * 100) / 100;
}

export function monthlyCost(nodes: readonly BilledNode[]): number | undefined {
  const dollarsPerHour = nodes.length === 0 ? 0 : totalDollars(nodes);
  return dollarsPerHour === undefined ? undefined : inCents(dollarsPerHour * HOURS_PER_MONTH);
}

/** With no price, an effect is worth the nodes that it frees. */
export function worthOf({ dollarsPerMonth, nodesRemoved, nodesAdded }: Effect): number {
  const total = (counts: Effect['nodesAdded']): number => sumBy(Object.values(counts), (count) => count);
  return dollarsPerMonth ?? total(nodesRemoved) - total(nodesAdded);
}

/** Nodes of one group and price cancel out. */
function surplusOf({ billed }: Outcome, other: Outcome): BilledNode[] {
  const keyOf = ({ group, dollarsPerHour }: BilledNode): string => `${group} ${dollarsPerHour}`;
  const left = new Map(Object.entries(countsOf(other.billed.map(keyOf))));
  return billed.filter((node) => {
    const count = left.get(keyOf(node)) ?? 0;
    left.set(keyOf(node), count - 1);
    return count <= 0;
  });
}

function difference(without: Outcome, withChange: Outcome): Omit<Effect, 'isCutShort'> {
  // Leaving pods without a node is no saving.
  if (withChange.pendingPods > without.pendingPods) return NO_EFFECT;
  const [removed, added] = [surplusOf(without, withChange), surplusOf(withChange, without)];
  const [saved, spent] = [monthlyCost(removed), monthlyCost(added)];
  return {
    dollarsPerMonth: saved === undefined || spent === undefined ? undefined : inCents(saved - spent),
    nodesRemoved: countsOf(removed.map(({ group }) => group)),
    nodesAdded: countsOf(added.map(({ group }) => group)),
  };
}

/** A state that changes are tried on. */
export class Baseline {
  /** It goes on for as many rounds as a change does, so that what would have happened anyway is not counted. */
  private readonly control: Projection;

  constructor(readonly state: SteadyState) {
    this.control = new Projection(state);
  }

  /** Plays at least one round. Also returns the state that the change has led to. */
  try({ apply, savesBySwaps }: Trial, hasTime: () => boolean): { effect: Effect; state: SteadyState } {
    const trial = new Projection(apply(this.state), savesBySwaps);
    let without: Outcome;
    do {
      trial.playRound();
      without = this.control.after(trial.rounds);
    } while (!trial.isSettled && hasTime());
    const effect = { ...difference(without, trial.after(trial.rounds)), isCutShort: !trial.isSettled };
    return { effect, state: trial.state };
  }
}
