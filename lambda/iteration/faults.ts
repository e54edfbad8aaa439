import { groupBy } from '../model/collections.js';
import { COST_UNKNOWN } from '../model/finding.js';
import type { Plan } from '../model/plan.js';
import { hasResourceClaims } from '../model/pod.js';
import type { Snapshot } from '../model/snapshot.js';
import type { ChangeLog } from '../reporting/change-log.js';
import type { Reporter } from '../reporting/reporter.js';
import type { ControlState } from '../store/control.js';
import type { UnreadableItem } from '../store/decode.js';
import type { Observation } from './observe.js';

const MAX_NAMED_GROUPS = 5;

/** The iteration did all its work, except what failed optional reads held back. */
export class OptionalReadsFailed extends Error {
  override readonly name = 'OptionalReadsFailed';
}

/** The items that hold something back until a person acts. The other broken ones an iteration replaces or deletes. */
export function lastingItems(observation: Observation, control: ControlState): UnreadableItem[] {
  const { snapshot, unreadable: records, memory, unreadableProtections } = observation;
  return [
    ...records.filter(({ item }) => snapshot.unreadableRecords?.[item.sk] !== undefined),
    ...(control.unreadable ?? []).filter(({ item, isNewer }) => isNewer || item.sk === 'pause'),
    ...[...memory.unreadable, ...unreadableProtections].filter(({ isNewer }) => isNewer),
  ];
}

/** Names each item once. One that this iteration replaces is named as it is replaced. */
export function reportItems(
  reporter: Reporter,
  observation: Observation,
  control: ControlState,
  { changes, mayAct }: { readonly changes: ChangeLog; readonly mayAct: boolean },
): void {
  const lasting = lastingItems(observation, control);
  const untouched = [...observation.unreadable, ...observation.unreadableProtections].filter(
    ({ isNewer }) => isNewer || !mayAct,
  );
  // Only the minute's scheduled event replaces the schedule, and a tick may meet it first.
  const schedule = (control.unreadable ?? []).filter(({ item }) => item.sk === 'schedule');
  for (const each of new Set([...lasting, ...untouched, ...schedule])) {
    const { item, problem: message, remedy } = each;
    if (!changes.shouldReport(`item/${item.pk}/${item.sk}`, message)) continue;
    const level = lasting.includes(each) ? 'error' : 'warning';
    const instanceId = item.pk === 'record' ? item.sk : undefined;
    const node = instanceId && observation.snapshot.cluster.nodes.find((one) => one.instanceId === instanceId)?.name;
    reporter.log({ event: 'notice', level, reason: 'ItemUnreadable', message, remedy, instanceId, node });
  }
}

/** One problem for each distinct error, with the groups that met it. A price counts only where the cost cap lacks it. */
export function failedReads({ groups, cluster }: Snapshot, { notices }: Plan): string[] {
  const unread = groups.filter(({ readError }) => readError !== undefined);
  const ofGroups = [...groupBy(unread, ({ readError }) => readError ?? '')].map(([error, members]) => {
    const names = members.slice(0, MAX_NAMED_GROUPS).map(({ name }) => name);
    const others = members.length > names.length ? ` and ${members.length - names.length} more` : '';
    return `For ${names.join(', ')}${others}: ${error}`;
  });
  // Without a pod that claims devices, the DRA objects were only looked for.
  const deviceError =
    cluster.deviceError !== undefined && cluster.pods.some(hasResourceClaims) ? cluster.deviceError : undefined;
  const unpriced = new Set(notices.filter(({ reason }) => reason === COST_UNKNOWN).map(({ group }) => group));
  const priceError = groups.find((group) => unpriced.has(group.name) && group.priceError !== undefined)?.priceError;
  return [...ofGroups, cluster.priorityError, deviceError, priceError].filter((error) => error !== undefined);
}
