import { formatDuration, MINUTE_MS } from '../../lambda/model/time.js';
import { NO_PLACE_TO_MOVE } from '../../lambda/model/finding.js';
import { WORKLOAD_RECOVERING } from '../../lambda/policy/availability.js';
import type { LoggedLine } from '../runtime/autoscaler.js';
import type { TimelineEntry, TimelineKind } from './result.js';

/** Lines of one kind that say the same of several nodes within this time become one entry. */
const FOLD_WINDOW_MS = 2 * MINUTE_MS;
/** Shorter waits and holds are routine. */
const NOTABLE_MS = 10 * MINUTE_MS;

interface Remark {
  readonly kind: TimelineKind;
  readonly text: string;
}

/** Until a later line about the node takes its place, or the day ends. */
function lastingMs(line: LoggedLine, log: readonly LoggedLine[], endedAtMs: number): number {
  const isSuccessor = ({ node, event }: LoggedLine): boolean =>
    node === line.node && [line.event, 'instance-terminated', 'drain-cancelled'].includes(event);
  return (log.slice(log.indexOf(line) + 1).find(isSuccessor)?.atMs ?? endedAtMs) - line.atMs;
}

function verdictRemark({ reason, message, remedy = '', details }: LoggedLine): Remark | undefined {
  if (reason === 'awaiting-pod') return { kind: 'blocked', text: `Kept: ${message}` };
  // The drain's own lines say what it waits for.
  if (reason === 'draining') return undefined;
  const blockers = (details?.blockers ?? []) as readonly { readonly reason: string }[];
  // Keeping the last node that a workload fits on is routine, so it is left out.
  if (blockers.every((blocker) => blocker.reason === NO_PLACE_TO_MOVE)) return undefined;
  return { kind: 'blocked', text: `${message} ${remedy}` };
}

function removalRemark(line: LoggedLine, log: readonly LoggedLine[]): Remark {
  const start = log.findLast(({ event, removalId }) => event === 'drain-started' && removalId === line.removalId);
  const tookMs = Math.round((line.atMs - (start ?? line).atMs) / MINUTE_MS) * MINUTE_MS;
  return { kind: 'removal', text: `Terminated after a drain of ${formatDuration(tookMs)}.` };
}

function isFirstWaitForTurn(line: LoggedLine, log: readonly LoggedLine[]): boolean {
  if (line.reason !== WORKLOAD_RECOVERING) return false;
  return log.find(({ reason, removalId }) => reason === line.reason && removalId === line.removalId) === line;
}

function remarkOn(line: LoggedLine, log: readonly LoggedLine[], endedAtMs: number): Remark | undefined {
  const { event, message: text } = line;
  if (event === 'scale-up') return { kind: 'scale-up', text };
  if (event === 'drain-started' || event === 'workload-restarted') return { kind: 'drain', text };
  if (event === 'drain-cancelled') return { kind: 'cancel', text };
  if (event === 'drain-resumed') return { kind: 'recovery', text };
  if (event === 'instance-terminated') return removalRemark(line, log);
  if (line.level === 'warning' || line.level === 'error') return { kind: 'blocked', text };
  if (event !== 'drain-waiting' && event !== 'node-verdict') return undefined;
  if (isFirstWaitForTurn(line, log)) return { kind: 'drain', text };
  if (lastingMs(line, log, endedAtMs) < NOTABLE_MS) return undefined;
  return event === 'node-verdict'
    ? verdictRemark(line)
    : { kind: 'drain', text: line.reason === 'PodsEnding' ? `Waits for ${text}` : text };
}

/** The audit log, cut down to decisions, troubles and long waits. */
export function timelineOf(log: readonly LoggedLine[], endedAtMs: number): TimelineEntry[] {
  const folds: (Remark & { readonly atMs: number; readonly nodes: string[] })[] = [];
  for (const line of log) {
    const remark = remarkOn(line, log, endedAtMs);
    if (remark === undefined) continue;
    const nodes = line.node === undefined ? [] : [line.node];
    const fold = folds.find(({ text, atMs }) => text === remark.text && line.atMs - atMs < FOLD_WINDOW_MS);
    if (fold) fold.nodes.push(...nodes);
    else folds.push({ ...remark, atMs: line.atMs, nodes });
  }
  return folds.map(({ atMs, kind, nodes, text }) => ({
    atMs,
    kind,
    message: nodes.length === 0 ? text : `${nodes.toSorted().join(', ')}: ${text}`,
  }));
}
