import { counted, REPAIR_HELD } from '../../lambda/model/finding.js';
import { isKubeletReady } from '../../lambda/model/node.js';
import type { NodeVerdict, Plan } from '../../lambda/model/plan.js';
import { SECOND_MS } from '../../lambda/model/time.js';
import { type FailedDrain, failedDrainsOf } from '../failed-drains.js';
import { roughDuration, shellWord } from '../format.js';
import type { Situation } from '../situation.js';
import { type Check, failed, passed, warned } from './check.js';

const UNREADY = 'unready nodes';
const DRAINS = 'drains';
const MOST_SHOWN = 5;

/** Nodes that are dead, and drains that failed or cannot start. */
export function checkNodes(situation: Situation, plan: Plan): Check[] {
  if (plan.groups.length === 0) return [];
  return [
    ...summarized(UNREADY, checkUnready(situation, plan), 'No managed node is unready.'),
    ...summarized(DRAINS, checkDrains(situation, plan), 'None is blocked, and none has failed lately.'),
  ];
}

function summarized(name: string, checks: readonly Check[], allClear: string): Check[] {
  if (checks.length === 0) return [passed(name, allClear)];
  const restCount = checks.length - MOST_SHOWN;
  const rest = restCount > 0 ? [warned(name, `And ${counted(restCount, 'other')}.`, 'Run `ebbtide status`.')] : [];
  return [...checks.slice(0, MOST_SHOWN), ...rest];
}

/** Held repairs come first, since only they need someone to act. */
function checkUnready({ snapshot, nowMs }: Situation, { nodes, notices }: Plan): Check[] {
  const held = notices.filter(({ reason }) => reason === REPAIR_HELD);
  const heldNames = new Set(held.map(({ node }) => node));
  const readyChangedAtMs = new Map(
    snapshot.cluster.nodes.filter((node) => !isKubeletReady(node)).map((node) => [node.name, node.readyChangedAtMs]),
  );
  const describe = ({ name, message, remedy }: NodeVerdict): Check => {
    const sinceMs = readyChangedAtMs.get(name);
    const duration = sinceMs === undefined ? 'is unready' : `has been unready for ${roughDuration(nowMs - sinceMs)}`;
    return warned(UNREADY, `${name} ${duration}. ${message}`, remedy);
  };
  return [
    ...held.map(({ node, message, remedy }) => failed(UNREADY, naming(node, message), remedy)),
    ...nodes.filter((node) => isDead(node) && !heldNames.has(node.name)).map(describe),
  ];
}

function isDead({ group, state, drain }: NodeVerdict): boolean {
  return group !== undefined && (state === 'unready' || drain?.cause === 'repair');
}

function checkDrains({ snapshot, nowMs }: Situation, { notices }: Plan): Check[] {
  return [
    ...notices
      .filter(({ node, reason }) => node !== undefined && reason !== REPAIR_HELD)
      .map(({ node, message, remedy }) => warned(DRAINS, naming(node, message), remedy)),
    ...failedDrainsOf(snapshot.records, nowMs).map(checkFailedDrain),
  ];
}

function checkFailedDrain({ node, instanceId, ageSeconds, reason, message, removalId }: FailedDrain): Check {
  const why = node === undefined ? '' : `Run \`ebbtide why ${shellWord(`node/${node}`)}\`. `;
  return warned(
    DRAINS,
    `The drain of ${node ?? instanceId} failed ${roughDuration(ageSeconds * SECOND_MS)} ago: ${reason}. ${message}`,
    `${why}The log has its steps under the removalId ${removalId}.`,
  );
}

function naming(node: string | undefined, message: string): string {
  return node === undefined || message.includes(node) ? message : `${node}: ${message}`;
}
