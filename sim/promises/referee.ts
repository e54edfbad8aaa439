import type { Settings } from '../../lambda/config/settings.js';
import { MINUTE_MS } from '../../lambda/model/time.js';
import { describeCall } from '../runtime/call.js';
import type { WorldView } from '../world-view.js';
import { convergenceProblems } from './convergence.js';
import { watchDecrements, watchVictims } from './decrements.js';
import { watchBudgets, watchGrace } from './evictions.js';
import { watchExclusion } from './exclusion.js';
import { History } from './history.js';
import { watchLimits } from './limits.js';
import { Ownership } from './ownership.js';
import { ScaleUps } from './scale-ups.js';
import { watchFailedReads, watchStandDown } from './stand-down.js';
import { Terminations } from './terminations.js';
import type { PromiseId, Watch } from './watch.js';

const CHANGES = new Set(['SetDesiredCapacity', 'TerminateInstanceInAutoScalingGroup', 'patch nodes', 'evict pods']);

/** Longer than the timers that could delay the next step of a cycle of scale-up and scale-down. */
function quietMsOf(settings: Settings): number {
  const { scaleDownUnneededTimeMs, scaleDownDelayAfterAddMs, scanIntervalMs } = settings;
  return scaleDownUnneededTimeMs + scaleDownDelayAfterAddMs + 2 * scanIntervalMs + 3 * MINUTE_MS;
}

/** Judges Ebbtide by what happens in the world: P1 to P9 at every step, and P10 and P11 when asked. */
export class Referee {
  /** Each starts with the promise: `P4: ...`. */
  readonly violations: string[] = [];
  private readonly ownership: Ownership;
  private lastChange = { atMs: 0, description: '' };

  constructor(private readonly world: WorldView) {
    const watch: Watch = { world, history: new History(world), report: (...finding) => this.report(...finding) };
    new Terminations(watch);
    watchGrace(watch);
    watchBudgets(watch);
    watchDecrements(watch);
    watchVictims(watch);
    new ScaleUps(watch);
    watchLimits(watch);
    watchExclusion(watch);
    this.ownership = new Ownership(watch);
    watchStandDown(watch);
    watchFailedReads(watch);
    world.gate.observe({
      arriving: (call) => {
        if (CHANGES.has(call.operation))
          this.lastChange = { atMs: world.clock.nowMs(), description: describeCall(call) };
      },
    });
  }

  /** Runs the world until it has converged (P10) and stopped changing (P11), or reports which of the two failed. */
  async awaitRest(limitMs: number, run: (durationMs: number) => Promise<void>): Promise<void> {
    const { world } = this;
    const startedAtMs = world.clock.nowMs();
    const quietMs = quietMsOf(world.autoscaler.settings);
    let lastProblemAtMs = startedAtMs;
    let problems: string[] = [];
    while (world.clock.nowMs() < startedAtMs + limitMs) {
      await run(MINUTE_MS);
      problems = convergenceProblems(world, this.ownership);
      if (problems.length > 0) lastProblemAtMs = world.clock.nowMs();
      if (world.clock.nowMs() - Math.max(lastProblemAtMs, this.lastChange.atMs) >= quietMs) return;
    }
    const isChanging = world.clock.nowMs() - this.lastChange.atMs < quietMs;
    const after = `after ${limitMs / MINUTE_MS} minutes of steady load`;
    if (isChanging || problems.length === 0)
      this.report('P11', `Still changing ${after}: ${this.lastChange.description}`);
    if (problems.length > 0) this.report('P10', `Not converged ${after}: ${problems.join('; ')}`);
  }

  private report(promise: PromiseId, message: string): void {
    this.violations.push(`${promise}: ${message}`);
    this.world.trace.note(`BROKEN ${promise}: ${message}`);
  }
}
