import { CAUSES, isVoluntary, launchesFirst } from '../../model/causes.js';
import { finding, NO_ROOM, WAIT, WORK_LIMIT, type Finding } from '../../model/finding.js';
import type { Clearance, NodeRemoval } from '../../model/plan.js';
import { podKey } from '../../model/pod.js';
import { removalIdOf, replacementDeadlineMs } from '../../model/record.js';
import { isoTime } from '../../model/time.js';
import { ZONE_BALANCE } from '../../policy/zone-balance.js';
import type { PlanState } from '../state/plan-state.js';
import { findCandidates, type Candidate } from './candidates.js';
import { removalOf, type Command } from './command.js';
import { METHODS } from './methods/all.js';
import type { Reservation } from './recorded.js';
import { isUnfitForReuse } from './reuse.js';
import { simulate, type Outcome } from './simulate.js';
import { findSurplusNodes } from './steering.js';
import { isClear, reviewRunning, validate, type Objections } from './validate.js';

/** What the gate said of each command. Those with no objection have started. */
export type Reviews = ReadonlyMap<Command, Objections>;

const DEFERRED: Objections = {
  blockers: [],
  holds: [finding(WORK_LIMIT, 'More nodes could go than one plan can try. Later iterations try this one.', WAIT)],
  // Nothing shows yet that the node is unneeded, so its timer must not run.
  areLasting: true,
};

function clearanceOf(
  removalId: string,
  { stranded: [pod], awaitedGroups, newNodes }: Outcome,
  holds: readonly Finding[] = [],
): Clearance {
  const why = holds.find(({ reason }) => reason === NO_ROOM)?.message ?? 'No group can add one for it.';
  if (pod) return { removalId, room: 'none', pod: podKey(pod), message: `It fits on no other node. ${why}` };
  return { removalId, room: awaitedGroups.size + newNodes.length > 0 ? 'coming' : 'ready' };
}

class Pipeline {
  readonly reviews = new Map<Command, Objections>();
  /** The candidates that a command has taken, to remove now or soon. */
  readonly taken = new Set<Candidate>();
  /** By removal id: what the drains that start would do. */
  readonly started = new Map<string, Outcome>();
  /** Removals that zone balance holds. One in a fuller zone may free them, so they get further turns. */
  private unbalancing: Command[] = [];
  private readonly outcomes = new Map<Command, Outcome | undefined>();

  private isSpent = (): boolean => false;

  constructor(private readonly state: PlanState) {}

  /** Asks the gate, and starts the command if nothing objects. */
  admit(command: Command, outcome?: Outcome): Objections {
    const objections = validate(this.state, command, outcome);
    this.reviews.set(command, objections);
    this.outcomes.set(command, outcome);
    if (isClear(objections)) this.start(command, outcome);
    return objections;
  }

  run(queue: string, commands: readonly Command[]): void {
    const { minimums, budgets, drains, workLimit } = this.state;
    const inTurns = workLimit.inTurns(queue, commands, (command) => this.reviews.get(command) === DEFERRED);
    this.isSpent = workLimit.start();
    this.unbalancing = [...this.unbalancing, ...inTurns];
    for (let progress = -1; progress < this.taken.size + drains.size;) {
      progress = this.taken.size + drains.size;
      this.unbalancing = this.unbalancing.filter((command) => {
        const { candidates, unneededSinceMs } = command;
        const isPlainRemoval = unneededSinceMs !== undefined;
        if (isPlainRemoval && minimums.wouldUnbalance(candidates.map(({ view }) => view))) return true;
        if (this.reviews.has(command) && candidates.some(({ view }) => budgets.wouldUnbalance(view))) return true;
        const objections = this.reviews.has(command)
          ? this.admit(command, this.outcomes.get(command))
          : this.review(command);
        return isPlainRemoval && objections?.areLasting === false && objections.holds.includes(ZONE_BALANCE);
      });
    }
  }

  /** Gives the removals that never got their turn a verdict. */
  finish(): void {
    for (const command of this.unbalancing) if (!this.reviews.has(command)) this.review(command);
  }

  /** A removal that is only put off keeps its room, so that all unneeded nodes can go together. Anything else is undone. */
  private review(command: Command): Objections | undefined {
    const { state } = this;
    const { candidates } = command;
    if (candidates.some((candidate) => this.taken.has(candidate))) return undefined;
    const isKept = (objections: Objections): boolean =>
      command.unneededSinceMs === undefined ? isClear(objections) : !objections.areLasting;
    const early = this.objectionsBeforeSimulating(command);
    const objections = early ?? state.transaction(() => this.admit(command, simulate(state, command)), isKept);
    this.reviews.set(command, objections);
    for (const candidate of isKept(objections) ? candidates : []) {
      this.taken.add(candidate);
      state.minimums.remove(candidate.view);
    }
    return objections;
  }

  /** Packing new nodes is expensive, so a replacement is simulated only if nothing else is in its way. */
  private objectionsBeforeSimulating(command: Command): Objections | undefined {
    const { cause, candidates, replacement } = command;
    const isDeferred = this.isSpent() && isVoluntary(cause) && !candidates.every(({ isEmpty }) => isEmpty);
    if (!replacement && !isDeferred) return undefined;
    const objections = validate(this.state, command);
    if (replacement ? !isClear(objections) : objections.areLasting) return objections;
    return isDeferred ? DEFERRED : undefined;
  }

  private start(
    { cause, candidates, message, record, replacement, unneededSinceMs }: Command,
    outcome?: Outcome,
  ): void {
    const { cluster, budgets, minimums, drains, replacements } = this.state;
    if (CAUSES[cause].ending === 'renew') for (const { group } of outcome?.newNodes ?? []) minimums.add(group, 1);
    for (const candidate of candidates) {
      const { name, view, group } = candidate;
      const removalId = record?.removalId ?? removalIdOf(view.instance.id, unneededSinceMs ?? cluster.nowMs);
      const removal: NodeRemoval = {
        ...removalOf(view, cause, removalId, message),
        ...(isUnfitForReuse(cluster, candidate) && { isUnfitForReuse: true }),
      };
      if (replacement && launchesFirst(cause)) {
        const launching = [...(outcome?.awaitedGroups ?? []), ...(outcome?.newNodes ?? []).map((node) => node.group)];
        const provisionTimesMs = (launching.length > 0 ? launching : [group]).map(
          ({ options }) => options.maxNodeProvisionTimeMs,
        );
        const giveUpAt = isoTime(replacementDeadlineMs(cluster.nowMs, Math.max(...provisionTimesMs)));
        budgets.chargeWaiting(view, cause);
        replacements.set(name, { ...removal, giveUpAt });
      } else {
        budgets.charge(view, cause);
        drains.set(name, removal);
        if (outcome) this.started.set(removalId, outcome);
      }
    }
  }
}

/** Commands that wait come first. Then each method proposes, and each proposal is simulated and validated in turn. */
export function planDisruption(
  state: PlanState,
  reservations: readonly Reservation[],
): { reviews: Reviews; clearances: Clearance[]; surplus: Set<string> } {
  const pipeline = new Pipeline(state);
  const running: Clearance[] = [];
  for (const { command, outcome } of reservations) {
    const { record } = command;
    if (record?.phase === 'waiting') pipeline.admit(command, outcome);
    if (record?.phase !== 'draining') continue;
    const objections = reviewRunning(state, command, outcome);
    pipeline.reviews.set(command, objections);
    const { removalId } = record;
    const unknown = record.consent?.disrupts ? undefined : command.candidates[0]?.notModelledFor(command.cause);
    running.push(
      unknown
        ? { removalId, room: 'none', pod: unknown.pod, message: unknown.message }
        : clearanceOf(removalId, outcome, objections.holds),
    );
  }

  const candidates = findCandidates(state);
  const last: Command[] = [];
  for (const [name, method] of Object.entries(METHODS)) {
    const open = candidates.filter((candidate) => !pipeline.taken.has(candidate));
    const commands = method(state, open);
    last.push(...commands.filter(({ goesLast }) => goesLast));
    pipeline.run(
      name,
      commands.filter(({ goesLast }) => !goesLast),
    );
  }
  pipeline.run('last', last);
  pipeline.finish();
  const started = [...pipeline.started].map(([removalId, outcome]) => clearanceOf(removalId, outcome));
  return {
    reviews: pipeline.reviews,
    clearances: [...running, ...started],
    surplus: findSurplusNodes(state, candidates),
  };
}
