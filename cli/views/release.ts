import type { ReleaseResult } from '../live/release.js';
import { table } from '../terminal/table.js';
import { type Line, toned } from '../terminal/text.js';

export function releaseView(result: ReleaseResult & { readonly isPaused: boolean }): Line[] {
  const rows = [
    ...result.cancelledDrains.map((node) => [toned('good', 'cancelled the drain of'), node]),
    ...result.restoredNodes.map((node) => [toned('good', 'restored'), node]),
    ...result.unprotectedInstances.map((instanceId) => [toned('good', 'lifted the protection of'), instanceId]),
    ...result.foreignSoftTaints.map((node) => [toned('warning', "left another autoscaler's soft taint on"), node]),
    ...result.left.map((cause) => [toned('bad', 'left'), cause]),
  ];
  return [
    [toned('heading', result.left.length === 0 ? "No change of Ebbtide's is in force." : 'Released in part.')],
    ...table(
      ['', ''],
      rows.map((cells) => ({ cells })),
    ),
    ...(result.isPaused ? [['Ebbtide stays paused until `ebbtide resume`.']] : []),
  ];
}
