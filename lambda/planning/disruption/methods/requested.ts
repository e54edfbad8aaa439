import { isOptedOut, OPTED_OUT } from '../../../model/node-marks.js';
import { isoTime } from '../../../model/time.js';
import { urgencyOf } from '../../../policy/deadlines.js';
import { availableGroups } from '../../provisioning/availability.js';
import { Expanders } from '../../provisioning/expanders.js';
import { pack } from '../../provisioning/packing.js';
import { isScalable } from '../../state/groups.js';
import { isMember } from '../../state/nodes.js';
import { Candidate, isLeftToRepair } from '../candidates.js';
import type { Command, Method, Replacement } from '../command.js';

/** The drains that an operator or a maintenance notice has queued: the nearest deadline first, then as they came. */
export const requested: Method = (state) => {
  const { cluster } = state;
  const queued = cluster.nodes
    .filter(isMember)
    .filter(({ condition }) => condition !== 'draining')
    .filter((view) => !isLeftToRepair(view, cluster.nowMs))
    .flatMap((view) => (view.record?.phase === 'queued' ? [{ view, record: view.record }] : []))
    .map((each) => ({ ...each, urgency: urgencyOf(each.view.pods, each.record, cluster.nowMs) }))
    .sort(
      (a, b) =>
        Number(a.urgency === 'distant') - Number(b.urgency === 'distant') ||
        // An operator does not wait behind maintenance that is days away.
        (a.record.reclaimAtMs ?? 0) - (b.record.reclaimAtMs ?? 0) ||
        a.record.createdAtMs - b.record.createdAtMs,
    );
  const groups = queued.length > 0 ? availableGroups(cluster) : [];
  return queued.map(({ view, record, urgency }): Command => {
    const candidate = new Candidate(state, view);
    // Like for like where the node's own group can grow.
    const packer: Replacement['packer'] = (_, podGroups) => {
      const own = pack(state, podGroups, [candidate.group].filter(isScalable));
      return own.nodes.length > 0 ? own : new Expanders(state).pack(podGroups);
    };
    const message =
      record.reclaimAtMs === undefined
        ? 'An operator asked for the node to be removed.'
        : `AWS has scheduled maintenance of its instance for ${isoTime(record.reclaimAtMs)}.`;
    // The node's opt-out holds against AWS's notice for as long as it can, and not against an operator's word.
    const holds = record.cause === 'maintenance' && !record.consent && isOptedOut(view.node) ? [OPTED_OUT] : [];
    return {
      cause: record.cause,
      candidates: [candidate],
      message,
      replacement: { groups, packer },
      holds,
      record,
      urgency,
    };
  });
};
