import { finding } from '../../model/finding.js';
import { isOptedOut, OPTED_OUT } from '../../model/node-marks.js';
import type { NodeVerdict, OutdatedNode, Roll } from '../../model/plan.js';
import { findCandidates } from '../disruption/candidates.js';
import { proposeDriftRenewals } from '../disruption/methods/drift.js';
import { validate, type Objections } from '../disruption/validate.js';
import { isMember } from '../state/nodes.js';
import type { PlanState } from '../state/plan-state.js';

const REPLACEMENT_OFF = finding(
  'ReplacementOff',
  'Outdated nodes are not replaced.',
  'Set --replace-drifted-nodes=true, or run `ebbtide drain`.',
);

/** By node name: what would keep each outdated node if replacement were on. */
function objectionsIfOn(state: PlanState): Map<string | undefined, Objections> {
  const commands = proposeDriftRenewals(state, findCandidates(state));
  return new Map(commands.map((command) => [command.candidates[0]?.name, validate(state, command)]));
}

export function rollOf(state: PlanState, verdicts: readonly NodeVerdict[]): Roll {
  const { nodes, settings } = state.cluster;
  const managed = nodes.filter(isMember);
  const views = managed.filter(({ instance }) => instance.isOutdated);
  const verdictOf = new Map(views.length > 0 ? verdicts.map((verdict) => [verdict.name, verdict]) : []);
  const ifOn = settings.replaceDriftedNodes || views.length === 0 ? undefined : objectionsIfOn(state);
  const outdated = views.map(({ node, groupName }): OutdatedNode => {
    const { blockers = [], holds = [], drain } = verdictOf.get(node.name) ?? {};
    const isLeaving =
      (drain !== undefined && drain.phase !== 'queued') ||
      state.drains.has(node.name) ||
      state.replacements.has(node.name);
    const entry = { node: node.name, group: groupName, isLeaving };
    if (isLeaving || drain) return { ...entry, blockers, holds };
    if (isOptedOut(node)) return { ...entry, blockers, holds: [OPTED_OUT] };
    if (!ifOn) return { ...entry, blockers, holds };
    const objections = ifOn.get(node.name);
    const lasting = objections?.areLasting ? objections : undefined;
    return { ...entry, blockers: lasting?.blockers ?? [], holds: [...(lasting?.holds ?? []), REPLACEMENT_OFF] };
  });
  return { nodes: managed.length, current: managed.length - outdated.length, outdated };
}
