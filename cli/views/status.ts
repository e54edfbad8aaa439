import { SECOND_MS } from '../../lambda/model/time.js';
import { dollarsPerHour, inWords, roughDuration } from '../format.js';
import type { DrainStatus, LastIteration, PauseStatus, Status } from '../live/status.js';
import { numeric, table } from '../terminal/table.js';
import { type Line, section, type Span, toned } from '../terminal/text.js';
import { standDownLines } from './findings.js';
import { groupTable } from './groups.js';

const DRAIN_HEADINGS = ['NODE', 'GROUP', 'CAUSE', 'PHASE', ...['AGE', 'TIME LEFT', 'COST'].map(numeric), 'WAITING FOR'];

export function statusView(status: Status): Line[] {
  const { cluster, dryRun, pause, lastIteration, drains, groups = [], nodesByState, pendingPodsByOutcome } = status;
  const facts: [string, Span | undefined][] = [
    ['last iteration', iterationSpan(lastIteration)],
    ['paused', pause && pauseSpan(pause)],
    ['nodes', nodesByState && (inWords(nodesByState) || 'none')],
    ['pending pods', pendingPodsByOutcome && (inWords(pendingPodsByOutcome) || 'none')],
    ['drains', drains.length === 0 ? 'none' : undefined],
  ];
  return [
    [
      toned('heading', `Ebbtide on ${cluster}`),
      ...(dryRun ? ['  ', toned('warning', 'a dry run: it plans and logs only')] : []),
    ],
    ...table(
      ['', ''],
      facts.flatMap(([label, fact]) => (fact === undefined ? [] : [{ cells: [toned('faint', label), fact] }])),
    ),
    ...standDownLines(lastIteration?.standDown),
    ...section('Groups', groupTable(groups)),
    ...section(
      'Drains',
      table(
        DRAIN_HEADINGS,
        drains.map((drain) => ({ cells: drainCells(drain) })),
      ),
    ),
  ];
}

function iterationSpan(iteration: LastIteration | undefined): Span {
  if (iteration === undefined) return toned('bad', 'none yet. Run `ebbtide doctor`.');
  const age = `${roughDuration(iteration.ageSeconds * SECOND_MS)} ago`;
  if (iteration.error !== undefined) return toned('bad', `failed ${age}: ${iteration.error}`);
  if (iteration.isStale) return toned('bad', `${age}, which is too long. Run \`ebbtide doctor\`.`);
  return toned('good', `${age}, in ${String(iteration.durationMs)} ms`);
}

function pauseSpan({ scope, since, reason }: PauseStatus): Span {
  return toned(
    'warning',
    `${scope === 'all' ? 'everything' : 'scale-down'}, since ${since}${reason === '' ? '' : `: ${reason}`}`,
  );
}

function drainCells(drain: DrainStatus): Span[] {
  const { node, instanceId, group, cause, phase, ageSeconds, secondsLeft, waitingFor = '' } = drain;
  const age = roughDuration(ageSeconds * SECOND_MS);
  return [
    node ?? instanceId,
    group,
    cause,
    phase,
    age,
    timeLeft(secondsLeft),
    dollarsPerHour(drain.dollarsPerHour),
    waitingFor,
  ];
}

function timeLeft(seconds: number | undefined): Span {
  if (seconds === undefined) return '';
  return seconds < 0 ? toned('bad', `${roughDuration(-seconds * SECOND_MS)} over`) : roughDuration(seconds * SECOND_MS);
}
