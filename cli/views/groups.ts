import type { GroupVerdict } from '../../lambda/model/plan.js';
import { dollarsPerHour } from '../format.js';
import { numeric, table } from '../terminal/table.js';
import { type Line, type Span, toned } from '../terminal/text.js';

const HEADINGS = [
  'GROUP',
  ...['MIN', 'DESIRED', 'MAX', 'READY', 'UPCOMING', 'UNREADY', 'DRAINING', 'A NODE'].map(numeric),
  'TROUBLE',
];

export function groupTable(groups: readonly GroupVerdict[]): Line[] {
  return table(
    HEADINGS,
    groups.map((group) => ({
      cells: [
        group.name,
        ...[group.minSize, group.desiredCapacity, group.maxSize, group.counts.ready].map(String),
        ...[group.upcomingNodes, group.counts.unready, group.counts.draining].map(blankIfZero),
        dollarsPerHour(group.dollarsPerHour),
        trouble(group),
      ],
    })),
  );
}

function blankIfZero(count: number): string {
  return count === 0 ? '' : String(count);
}

function trouble({ backoff, isHealthy }: GroupVerdict): Span {
  if (backoff !== undefined) return toned('bad', `backed off until ${backoff.until}: ${backoff.message}`);
  return isHealthy ? '' : toned('bad', 'unhealthy');
}
