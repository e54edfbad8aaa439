import { MINUTE_MS } from '../../lambda/model/time.js';
import type { WorldView } from '../world-view.js';
import { watchBatchPods } from './batch.js';
import { Churn, leastQuietMs } from './churn.js';
import { Bill } from './bill.js';
import { convergenceProblems } from './convergence.js';
import { Deadlines } from './deadlines.js';
import { watchDecrements, watchVictims } from './decrements.js';
import { watchBudgets, watchGrace } from './evictions.js';
import { watchExclusion, watchUnstarted } from './exclusion.js';
import { History } from './history.js';
import { watchHonesty, watchKills } from './honesty.js';
import { watchStaleRemovals, watchStarvation } from './isolation.js';
import { watchLimits } from './limits.js';
import { OddObjects } from './odd-objects.js';
import { Ownership } from './ownership.js';
import { Restarts } from './restarts.js';
import { Room } from './room.js';
import { ScaleUps } from './scale-ups.js';
import { Services, watchDisruptions } from './services.js';
import { watchFailedReads, watchStandDown } from './stand-down.js';
import { Terminations } from './terminations.js';
import { Troubles } from './troubles.js';
import type { PromiseId, Watch } from './watch.js';
import { watchWithdrawals } from './withdrawals.js';

/** Judges Ebbtide by what happens in the world: P10 and P11 when asked, and the other promises at every step. */
export class Referee {
  /** Each starts with the promise: `P4: ...`. */
  readonly violations: string[] = [];
  private readonly watch: Watch;
  private readonly ownership: Ownership;
  private readonly restarts: Restarts;
  private readonly churn: Churn;

  constructor(private readonly world: WorldView) {
    const watch: Watch = (this.watch = {
      world,
      history: new History(world),
      deadlines: new Deadlines(world),
      bill: new Bill(world),
      report: (...finding) => this.report(...finding),
    });
    new Terminations(watch);
    watchGrace(watch);
    watchBudgets(watch);
    this.restarts = new Restarts(watch);
    watchDecrements(watch);
    watchVictims(watch);
    watchWithdrawals(watch);
    new ScaleUps(watch);
    watchLimits(watch);
    watchExclusion(watch);
    watchUnstarted(watch);
    this.ownership = new Ownership(watch);
    watchStandDown(watch);
    watchFailedReads(watch);
    this.churn = new Churn(world);
    new Services(watch, this.restarts);
    watchDisruptions(watch);
    new Room(watch);
    watchBatchPods(watch);
    new OddObjects(watch);
    const troubles = new Troubles(world);
    watchHonesty(watch, troubles);
    watchKills(watch, troubles);
    watchStaleRemovals(watch, troubles);
    watchStarvation(watch, troubles);
  }

  /** Runs the world until it has converged (P10) and stopped changing (P11), or reports which of the two failed. */
  async awaitRest(
    { limitMs, stillMs }: { readonly limitMs: number; readonly stillMs: number },
    run: (durationMs: number) => Promise<void>,
  ): Promise<void> {
    const { world, churn } = this;
    const startedAtMs = world.clock.nowMs();
    const endsAtMs = startedAtMs + limitMs;
    const quietMs = Math.max(stillMs, leastQuietMs(world.autoscaler.settings));
    let lastProblemAtMs = startedAtMs;
    let problems: string[] = [];
    while (world.clock.nowMs() < endsAtMs) {
      await run(MINUTE_MS);
      const nowMs = world.clock.nowMs();
      const loop = churn.findLoop(startedAtMs);
      if (loop !== undefined) {
        this.report('P11', `Under steady load, ${loop}`);
        return;
      }
      problems = [
        ...convergenceProblems(this.watch, this.ownership, endsAtMs),
        ...this.restarts.unfinished().map((name) => `the restart of ${name} has neither finished nor been undone`),
      ];
      if (problems.length > 0) lastProblemAtMs = nowMs;
      const isQuiet = nowMs - Math.max(lastProblemAtMs, churn.lastChange.atMs) >= quietMs;
      if (isQuiet && nowMs >= Math.min(endsAtMs, churn.watchUntilMs(startedAtMs))) return;
    }
    const isChanging = world.clock.nowMs() - churn.lastChange.atMs < quietMs;
    const after = `after ${limitMs / MINUTE_MS} minutes of steady load`;
    if (isChanging || problems.length === 0)
      this.report('P11', `Still changing ${after}: ${churn.lastChange.description}`);
    if (problems.length > 0) this.report('P10', `Not converged ${after}: ${problems.join('; ')}`);
  }

  private report(promise: PromiseId, message: string): void {
    this.violations.push(`${promise}: ${message}`);
    this.world.trace.note(`BROKEN ${promise}: ${message}`);
  }
}
