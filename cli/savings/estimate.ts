import type { AwsDocuments } from '../../lambda/aws/convert/aws-documents.js';
import { groupBy, minBy, once, sumBy } from '../../lambda/model/collections.js';
import { type Currency, pricingOf } from '../../lambda/model/partition.js';
import type { Notice } from '../../lambda/model/plan.js';
import { isoTime } from '../../lambda/model/time.js';
import type { Situation } from '../situation.js';
import { type Advice, type Change, combined, editCluster, inTurn, type Trial } from './change.js';
import { Baseline, type Effect, inCents, monthlyCost, worthOf } from './comparison.js';
import { instanceTypeChanges } from './instance-types.js';
import { minimumChanges } from './minimums.js';
import { noticesOf } from './notices.js';
import { Projection } from './projection.js';
import { replacingByPrice, settingChanges } from './settings.js';
import { type SteadyState, steadyStateOf } from './steady-state.js';
import { isLeftToEnd, workloadChanges } from './workloads.js';

export interface Saving extends Advice, Effect {
  /** Flags without which it saves nothing. The figure is on top of theirs. */
  readonly requires?: string;
}

interface Bill {
  readonly nodes: number;
  /** Absent unless every node has a price. */
  readonly dollarsPerMonth?: number;
}

/** Plain data, and the JSON output of `ebbtide savings`. */
export interface Savings {
  readonly plannedAt: string;
  readonly currency: Currency;
  /** The Ready nodes of the managed groups. */
  readonly current: Bill;
  /** What Ebbtide arrives at with no change. Savings are counted from here. */
  readonly settled: Bill;
  /** The largest first. Each is for that change alone, so they do not add up. */
  readonly savings: readonly Saving[];
  /** The remedies of all blocking workloads together. Absent when there is none, or it was not tried. */
  readonly allWorkloads?: Effect;
  readonly noSaving: readonly Advice[];
  /** What the time limit left without an answer. */
  readonly untried: readonly Advice[];
  readonly isCutShort: boolean;
  readonly notices: readonly Notice[];
}

/** How much of the time limit is left. Time is the only thing here that is not pure. */
export type TimeLeftMs = () => number;

/** No projection may take more of the time that is left, so that one endless run of swaps leaves time for the rest. */
const SHARE_OF_TIME_LEFT = 1 / 3;

function slice(timeLeftMs: TimeLeftMs): () => boolean {
  const endsAtMs = timeLeftMs() * (1 - SHARE_OF_TIME_LEFT);
  return () => timeLeftMs() > Math.max(0, endsAtMs);
}

function settle(state: SteadyState, timeLeftMs: TimeLeftMs): Projection {
  const projection = new Projection(state);
  const hasTime = slice(timeLeftMs);
  do projection.playRound();
  while (!projection.isSettled && hasTime());
  return projection;
}

const withoutBatch = editCluster(({ pods }) => ({ pods: pods.filter((pod) => !isLeftToEnd(pod)) }));

/** Measures changes from one state. A saving must hold both while its batch pods run and once they have finished. */
class Trials {
  private readonly baselines: (() => Baseline)[];

  constructor(
    readonly state: SteadyState,
    private readonly timeLeftMs: TimeLeftMs,
  ) {
    this.baselines = [once(() => new Baseline(state))];
    if (state.snapshot.cluster.pods.some(isLeftToEnd))
      this.baselines.push(once(() => new Baseline(settle(withoutBatch(state), timeLeftMs).state)));
  }

  /** Undefined when no time is left. */
  try(trial: Trial): { effect: Effect; state: SteadyState } | undefined {
    if (this.timeLeftMs() <= 0) return undefined;
    const results: ReturnType<Baseline['try']>[] = [];
    for (const baseline of this.baselines) {
      if (results.every(({ effect }) => worthOf(effect) > 0))
        results.push(baseline().try(trial, slice(this.timeLeftMs)));
    }
    const least = minBy(results, ({ effect }) => worthOf(effect))?.effect;
    const dollarsPerMonth = least?.dollarsPerMonth && inCents(least.dollarsPerMonth * (trial.shareOfTime ?? 1));
    const isCutShort = results.some(({ effect }) => effect.isCutShort);
    return least && results[0] && { effect: { ...least, dollarsPerMonth, isCutShort }, state: results[0].state };
  }
}

/** The sets of changes that keep one node between them. */
function sharingANode(changes: readonly Change[]): Change[][] {
  const pairs = changes.flatMap((change) => (change.nodes ?? []).map((node) => ({ node, change })));
  const sets = [...groupBy(pairs, ({ node }) => node).values()].map((all) => all.map(({ change }) => change));
  return [...new Map(sets.filter(({ length }) => length > 1).map((set) => [combined(set).subject, set])).values()];
}

/** The first of each list, then the second of each, and so on. */
function interleaved<Item>(lists: readonly (readonly Item[])[]): Item[] {
  const ranked = lists.flatMap((list) => list.map((item, rank) => ({ item, rank })));
  return ranked.sort((a, b) => a.rank - b.rank).map(({ item }) => item);
}

function costliestFirst(changes: readonly Change[], { billed }: SteadyState): Change[] {
  const prices = new Map(billed.map(({ name, dollarsPerHour }) => [name, dollarsPerHour]));
  const keptBy = ({ nodes = [] }: Change): number => sumBy(nodes, (name) => prices.get(name) ?? 1);
  return changes.toSorted((a, b) => keptBy(b) - keptBy(a));
}

function adviceOf({ kind, subject, remedy, risk }: Advice): Advice {
  return { kind, subject, remedy, risk };
}

function billOf({ billed }: SteadyState): Bill {
  return { nodes: billed.length, dollarsPerMonth: monthlyCost(billed) };
}

/** Savings with a price come first. */
function ranked(savings: readonly Saving[]): Saving[] {
  const isPriced = ({ dollarsPerMonth }: Saving): number => Number(dollarsPerMonth !== undefined);
  return savings.toSorted((a, b) => isPriced(b) - isPriced(a) || worthOf(b) - worthOf(a));
}

/** Lets the cluster settle, and then does so again with each change. `catalog` describes and prices other instance types. */
export function estimateSavings(now: Situation, catalog: AwsDocuments, timeLeftMs: TimeLeftMs): Savings {
  const start = steadyStateOf(now);
  const { state, plan, isSettled } = settle(start, timeLeftMs);
  if (!plan) throw new Error('No plan was made.');
  const trials = new Trials(state, timeLeftMs);
  const workloads = workloadChanges(state, plan);
  const minimums = minimumChanges(now, state, plan);
  const replacing = replacingByPrice(now.settings);

  const allWorkloads =
    workloads.changes.length > 0
      ? trials.try({ apply: inTurn(workloads.changes.map(({ apply }) => apply)) })?.effect
      : undefined;
  const replaced = replacing && trials.try(replacing);
  const effects = new Map<Change, Effect | undefined>(replacing ? [[replacing, replaced?.effect]] : []);
  // Only a swap moves running pods to a new group.
  const typeTrials = replaced ? new Trials(replaced.state, timeLeftMs) : trials;
  const types = instanceTypeChanges(typeTrials.state, catalog);
  // The kinds take turns, so that a time limit leaves out the end of each.
  for (const change of interleaved([
    costliestFirst(workloads.changes, state),
    minimums,
    settingChanges(state),
    types,
  ])) {
    const own = change.kind === 'instance-type' ? typeTrials : trials;
    effects.set(change, own.try(change)?.effect);
  }
  const worthAlone = (change: Change): number => {
    const effect = effects.get(change);
    return effect ? Math.max(0, worthOf(effect)) : 0;
  };
  for (const parts of sharingANode([...workloads.changes, ...minimums])) {
    const change = combined(parts);
    const effect = trials.try(change)?.effect;
    if (!effect || effect.isCutShort || worthOf(effect) > inCents(sumBy(parts, worthAlone)))
      effects.set(change, effect);
  }

  const savings: Saving[] = [];
  const noSaving: Advice[] = [];
  const untried: Advice[] = [];
  for (const [change, effect] of effects) {
    const requires = change.kind === 'instance-type' ? replacing?.subject : undefined;
    if (effect && worthOf(effect) > 0) savings.push({ ...adviceOf(change), requires, ...effect });
    else (effect && !effect.isCutShort ? noSaving : untried).push(adviceOf(change));
  }
  return {
    plannedAt: isoTime(now.nowMs),
    currency: pricingOf(now.snapshot.groups).currency,
    current: billOf(start),
    settled: billOf(state),
    savings: ranked(savings),
    allWorkloads,
    noSaving,
    untried,
    isCutShort: !isSettled || untried.length > 0 || [allWorkloads, ...savings].some((effect) => effect?.isCutShort),
    notices: noticesOf(state, { unmodelled: workloads.unmodelled, hasTypes: types.length > 0 }),
  };
}
