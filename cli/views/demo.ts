import { counted } from '../../lambda/model/finding.js';
import type { DemoResult, DemoSummary, TimelineKind } from '../../sim/demo/result.js';
import { clockTime, roughDuration } from '../format.js';
import { numeric, table } from '../terminal/table.js';
import { type Line, section, type Tone, toned } from '../terminal/text.js';

const KIND_TONES: Record<TimelineKind, Tone> = {
  story: 'heading',
  'scale-up': 'accent',
  drain: 'warning',
  removal: 'good',
  cancel: 'accent',
  blocked: 'bad',
  recovery: 'good',
};

export function demoView({ startedAtMs, endedAtMs, scanIntervalMs, timeline, summary }: DemoResult): Line[] {
  const run = `${roughDuration(endedAtMs - startedAtMs)} on a virtual clock, an iteration every ${roughDuration(scanIntervalMs)}`;
  const kindWidth = Math.max(...Object.keys(KIND_TONES).map((kind) => kind.length));
  const entries = timeline.map(({ atMs, kind, message }): Line => {
    const time = ['  ', toned('faint', clockTime(atMs)), '  '];
    if (kind === 'story') return [...time, toned(KIND_TONES.story, message)];
    return [...time, '  ', toned(KIND_TONES[kind], kind.padEnd(kindWidth)), '  ', message];
  });
  const rows = summaryFigures(summary).map((cells) => ({ cells }));
  return [
    [toned('heading', 'Ebbtide on an embedded cluster and AWS account'), '  ', toned('faint', run)],
    ...section('Timeline', entries),
    ...section('Summary', table([numeric(''), ''], rows), counted(summary.iterations, 'iteration')),
    [],
    [toned(summary.violations.length === 0 ? 'good' : 'bad', promisesLine(summary))],
    ...summary.violations.map((violation) => ['  ', violation]),
  ];
}

export function summaryFigures(summary: DemoSummary): [value: string, label: string][] {
  return [
    [`${summary.nodesLaunched} / ${summary.nodesRemoved}`, 'nodes added / removed'],
    [`${summary.peakNodes}`, 'nodes at the peak'],
    [`${summary.podsEvicted}`, 'pods evicted'],
    [roughDuration(summary.longestDrainMs), 'longest drain'],
    [roughDuration(summary.longestPendingMs), 'longest wait of a pod'],
    [`${summary.drainsCancelled}`, summary.drainsCancelled === 1 ? 'drain cancelled' : 'drains cancelled'],
    [`${summary.crashes}`, summary.crashes === 1 ? 'crash' : 'crashes'],
  ];
}

export function promisesLine({ violations }: DemoSummary): string {
  return violations.length === 0
    ? 'Every promise held.'
    : `${counted(violations.length, 'violation')} of the promises.`;
}
