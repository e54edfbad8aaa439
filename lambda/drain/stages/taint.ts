import { drainPatch } from '../../model/node-marks.js';
import type { NodeChanges } from '../../model/record.js';
import { nodeSubject } from '../../reporting/subjects.js';
import type { Drain, Progress } from '../drain.js';
import type { LiveNodeState } from '../node-state.js';
import { patchFreshNode } from '../restore.js';

export async function taintStage(drain: Drain, { node }: LiveNodeState): Promise<Progress> {
  const { cluster, settings, reporter } = drain.context;
  let changes: NodeChanges | undefined;
  const isTainted = await patchFreshNode(cluster, node.name, (fresh) => {
    if (fresh.uid !== node.uid) return undefined;
    const marking = drainPatch(fresh, drain.record, settings.cordonNodeBeforeTerminating);
    changes = marking.changes;
    return marking.patch;
  });
  // The node has just gone, which the next look at it will show.
  if (!isTainted) return 'next';
  const message = 'The node is closed to new pods, and leaves its load balancers.';
  drain.log({ event: 'node-tainted', reason: drain.record.cause, message, details: { ...changes } });
  reporter.announce({ subject: nodeSubject(drain.record), type: 'Normal', reason: 'ScaleDown', message });
  return drain.enter('check', { changes, taintedAtMs: drain.nowMs });
}
