import { describeError } from '../aws/errors.js';
import type { Context } from '../context.js';
import { counted } from '../model/finding.js';
import { isActive } from '../model/group.js';
import type { Snapshot } from '../model/snapshot.js';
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

/** Reads everything that a plan needs, and writes nothing. The result is whole, or this throws. */
export async function observe(
  { store, cluster, account }: Pick<Context, 'store' | 'cluster' | 'account'>,
  control: ControlState,
  onContact: (reached: IterationStatus['reached']) => void = () => undefined,
): Promise<Observation> {
  const status = control.status?.value;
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
    records: listing.records.map(({ value }) => value),
    pause: control.pause?.value,
    lastPlannedAtMs: status?.lastPlannedAtMs,
  };
  return { ...listing, snapshot, memory, protections };
}
