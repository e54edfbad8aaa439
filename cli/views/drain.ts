import { counted } from '../../lambda/model/finding.js';
import type { AcceptedDrain, DrainResult, Harm, RefusedDrain } from '../drain/result.js';
import { clockTime, shellWord } from '../format.js';
import { table } from '../terminal/table.js';
import { type Line, type Span, toned } from '../terminal/text.js';
import { findingLines, indented, objectionsOf } from './findings.js';

function keptBy({ blockers }: RefusedDrain): string {
  const [pod, ...others] = new Set(blockers.map((blocker) => blocker.pod));
  if (pod === undefined) return '';
  return others.length === 0 ? ` ${pod} keeps the node.` : ` ${others.length + 1} pods keep the node.`;
}

export function refusalView(refused: readonly RefusedDrain[]): Line[] {
  return refused.flatMap((refusal) => [
    [toned('bad', 'refused: '), refusal.message + keptBy(refusal)],
    ...indented(objectionsOf(refusal).flatMap(([subject, finding]) => findingLines(subject, finding))),
  ]);
}

/** Never cut short: the operator must see all that will be hurt. */
export function harmView(harms: readonly Harm[]): Line[] {
  if (harms.length === 0) return [['As the cluster stands, --disrupt hurts no workload.'], []];
  const workloads = new Set(harms.map(({ workload }) => workload));
  const rows = harms.map(({ workload, reason, message }) => ({ cells: [workload, toned('bad', reason), message] }));
  return [
    [toned('heading', `--disrupt hurts ${counted(workloads.size, 'workload')}`)],
    ...table(['', '', ''], rows),
    [],
  ];
}

function stateOf({ outcome, phase }: AcceptedDrain): Span {
  if (outcome === undefined) return phase;
  return outcome === 'removed' ? toned('good', 'removed') : toned('bad', 'given up');
}

function whyOf({ reason, message = '' }: AcceptedDrain): string | undefined {
  return reason === undefined ? undefined : `${reason}: ${message}`;
}

export function progressLine(drain: AcceptedDrain, waitingFor: string | undefined, nowMs: number): Line {
  const detail = drain.outcome === undefined ? waitingFor : whyOf(drain);
  return [toned('faint', `${clockTime(nowMs)}Z `), `${drain.node} `, stateOf(drain), ...(detail ? ['  ', detail] : [])];
}

function headline({ dryRun, drains }: DrainResult): string {
  const queued = drains.filter(({ phase, outcome }) => phase === 'queued' && outcome === undefined).length;
  const removed = drains.filter(({ outcome }) => outcome === 'removed').length;
  if (drains.some(({ outcome }) => outcome)) return `Removed ${removed} of ${counted(drains.length, 'node')}.`;
  if (queued === 0) return `${counted(drains.length, 'drain')} under way.`;
  return dryRun
    ? `Would queue ${counted(queued, 'drain')}; nothing was changed.`
    : `Queued ${counted(queued, 'drain')}.`;
}

export function drainView(result: DrainResult): Line[] {
  const { dryRun, drains } = result;
  if (drains.length === 0) return [];
  const rows = drains.map((drain) => ({
    cells: [drain.node, drain.group, drain.instanceId, drain.cause, stateOf(drain), whyOf(drain) ?? ''],
  }));
  const [first, ...others] = drains.filter(({ outcome }) => outcome === undefined);
  const operand = first && others.length === 0 ? shellWord(first.node) : 'NODE...';
  return [
    [toned('heading', headline(result))],
    ...table(['NODE', 'GROUP', 'INSTANCE', 'CAUSE', 'STATE', 'WHY'], rows),
    ...(first && !dryRun ? [[`Follow with \`ebbtide status\`, or stop with \`ebbtide cancel ${operand}\`.`]] : []),
  ];
}
