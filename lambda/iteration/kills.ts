import type { IterationContext } from '../context.js';
import { finding, type Finding } from '../model/finding.js';
import { HOUR_MS, isoTime } from '../model/time.js';
import type { ControlState } from '../store/control.js';
import type { Holder, Lease } from '../store/leases.js';
import { isKilled, type IterationStatus, type Kill, type Phase } from '../store/status.js';

/** How long after a kill every iteration marks its phases. */
const MARKING_TIME_MS = HOUR_MS;
/** An iteration that has used this share of its time marks its phases too. */
const SLOW_SHARE = 0.25;

const DOING: Readonly<Record<Phase, string>> = {
  observe: 'reading the cluster and the account',
  plan: 'planning',
  act: 'acting on its plan',
  report: 'reporting and saving its memory',
};

export function killedIteration({ iterationId, startedAtMs, phase, count }: Kill): Finding {
  const when = phase
    ? `in the phase "${phase}", while ${DOING[phase]}`
    : 'before any action, most likely in the phase "observe" or "plan"';
  const streak = count > 1 ? ` That makes ${count} in a row.` : '';
  return finding(
    'IterationKilled',
    `The iteration that began at ${isoTime(startedAtMs)} was killed ${when}.${streak}`,
    "Raise the construct's memorySize, which also adds CPU, or its timeout. " +
      `Lambda's own log line for the request ${iterationId} says which ran out.`,
  );
}

/** An iteration that stored its status was not killed: it only failed to release the lock. */
function killOf({ owner, startedAtMs, phase }: Holder, last: IterationStatus | undefined): Kill | undefined {
  // Lambda keeps the request id when it retries an event, so the time has to match too.
  if (startedAtMs === undefined || (last?.iterationId === owner && last.startedAtMs >= startedAtMs)) return undefined;
  const earlierCount = last && isKilled(last) ? last.lastKill?.count : 0;
  return { iterationId: owner, startedAtMs, phase, count: (earlierCount ?? 0) + 1 };
}

/** Logs, stores and announces the kill before any other work, since this iteration may well be killed too. */
export async function reportKill(context: IterationContext, lock: Lease, control: ControlState): Promise<ControlState> {
  const { reporter, store, clock } = context;
  const last = control.status?.value;
  const lastKill = lock.abandonedBy && killOf(lock.abandonedBy, last);
  if (!lastKill) return control;
  const { iterationId, startedAtMs, phase, count } = lastKill;
  const found = killedIteration(lastKill);
  const details = { killedIterationId: iterationId, phase, inARow: count };
  const entry = { event: 'notice', level: 'error', ...found, details } as const;
  if (count === 1) reporter.notify(entry);
  else reporter.log(entry);

  const ending = { iterationId, startedAtMs, finishedAtMs: clock.nowMs(), error: found.message, reached: {} };
  const status = {
    ...last,
    ...ending,
    standDown: undefined,
    clearances: undefined,
    readsFailingSinceMs: undefined,
    lastKill,
  };
  const saved = await store.control.saveStatus(status, control);
  await reporter.flush();
  return saved;
}

/** Marks an iteration's phases on its lock. Each mark is a billed write, so a quick and idle iteration makes none. */
export class Phases {
  private readonly isAfterKill: boolean;
  private readonly slowBelowMs: number;
  private marked: { readonly phase: Phase; readonly written: Promise<void> } | undefined;

  constructor(
    private readonly context: IterationContext,
    private readonly lock: Lease,
    lastKill: Kill | undefined,
  ) {
    this.isAfterKill = lastKill !== undefined && context.clock.nowMs() < lastKill.startedAtMs + MARKING_TIME_MS;
    this.slowBelowMs = context.timeLeftMs() * (1 - SLOW_SHARE);
  }

  async enter(phase: Phase): Promise<void> {
    if (this.marked !== undefined || this.isAfterKill || this.context.timeLeftMs() < this.slowBelowMs)
      await this.mark(phase);
  }

  /** The lock as the actions see it. They check it before they begin, and that marks their phase. */
  lockForActions(): Lease {
    return { ...this.lock, isHeld: () => this.mark('act').then(() => this.lock.isHeld()) };
  }

  private mark(phase: Phase): Promise<void> {
    if (this.marked?.phase !== phase) this.marked = { phase, written: this.lock.markPhase(phase) };
    return this.marked.written;
  }
}
