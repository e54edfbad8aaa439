import { describeError } from '../errors.js';
import type { Context } from '../context.js';
import { newRecord, nodeReference } from '../drain/records.js';
import type { Cluster } from '../model/cluster.js';
import { counted } from '../model/finding.js';
import { isActive, type Group } from '../model/group.js';
import { hasTaint } from '../model/node-marks.js';
import type { DeletionRecord } from '../model/record.js';
import type { Snapshot } from '../model/snapshot.js';
import { DELETION_TAINT } from '../model/well-known.js';
import type { Contact, ControlState, IterationStatus } from '../store/control.js';
import type { LoadedMemory } from '../store/memory-store.js';
import type { Protection } from '../store/protections.js';
import type { RecordListing } from '../store/records.js';

export interface Observation extends RecordListing {
  readonly snapshot: Snapshot;
  readonly memory: LoadedMemory;
  readonly protections: readonly Protection[];
}

function contactOf<Found>(read: PromiseSettledResult<Found>, describe: (found: Found) => string): Contact {
  return read.status === 'fulfilled'
    ? { isReached: true, message: describe(read.value) }
    : { isReached: false, message: describeError(read.reason) };
}

/** A drain whose record cannot be read cannot be cancelled either, so the plan must take it as one that stays. */
function standIns({ unreadable }: RecordListing, { nodes }: Cluster, groups: readonly Group[]): DeletionRecord[] {
  return unreadable.flatMap(({ key: { sk: instanceId } }) => {
    const node = nodes.find((each) => each.instanceId === instanceId && hasTaint(each, DELETION_TAINT));
    const group = groups.find(({ instances }) => instances.some(({ id }) => id === instanceId));
    if (!node || !group) return [];
    const seed = { instanceId, group: group.name, node: nodeReference(node), clusterUid: '' };
    return [newRecord({ ...seed, cause: 'manual', stepDueAtMs: Infinity }, undefined, 0)];
  });
}

/** Reads everything that a plan needs, and writes nothing. The result is whole, or this throws. */
export async function observe(
  { store, cluster, account, clock }: Pick<Context, 'store' | 'cluster' | 'account' | 'clock'>,
  control: ControlState,
  onContact: (reached: IterationStatus['reached']) => void = () => undefined,
): Promise<Observation> {
  const status = control.status?.value;
  const readAtMs = clock.nowMs();
  // Records come first. A drain writes its record before it marks a node, and unmarks the node before it closes.
  const [listing, memory, protections] = await Promise.all([
    store.records.list(),
    store.memory.load(),
    store.protections.list(),
  ]);
  const [clusterRead, groupsRead] = await Promise.allSettled([
    cluster.readCluster(),
    account.readGroups(new Set(status?.shrinkingGroups)),
  ]);
  onContact({
    cluster: contactOf(clusterRead, ({ nodes }) => counted(nodes.length, 'node')),
    account: contactOf(groupsRead, (groups) => counted(groups.length, 'group')),
  });
  if (clusterRead.status === 'rejected') throw clusterRead.reason;
  if (groupsRead.status === 'rejected') throw groupsRead.reason;

  const registered = new Set(clusterRead.value.nodes.map(({ instanceId }) => instanceId));
  const nodeless = groupsRead.value.flatMap(({ instances }) =>
    instances.filter((instance) => isActive(instance) && !registered.has(instance.id)),
  );
  const snapshot: Snapshot = {
    cluster: clusterRead.value,
    groups: groupsRead.value,
    machines: await account.readMachines(nodeless.map(({ id }) => id)),
    records: [...listing.records.map(({ value }) => value), ...standIns(listing, clusterRead.value, groupsRead.value)],
    pause: control.pause?.value,
    lastPlannedAtMs: status?.lastPlannedAtMs,
    readAtMs,
  };
  return { ...listing, snapshot, memory, protections };
}
