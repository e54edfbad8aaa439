import { newRecord, nodeReference, type RecordSeed } from '../../drain/records.js';
import { cancelDrain } from '../../drain/restore.js';
import { isInterruption, isQueuedFirst } from '../../model/causes.js';
import { groupBy } from '../../model/collections.js';
import { deletionTaintValue } from '../../model/node-marks.js';
import type { CancelledDrain, NodeRemoval, NodeReplacement, Removal } from '../../model/plan.js';
import { isWorkload, type Pod } from '../../model/pod.js';
import { isOpen, isPending, type DeletionRecord } from '../../model/record.js';
import { clusterUidOf } from '../../policy/stand-down.js';
import { removalEntry } from '../../reporting/decisions.js';
import type { Actor } from './actor.js';

/** What was asked for outlasts the wait in the queue. It is asked of the node, whichever pods are on it by then. */
function requestOf(record: DeletionRecord | undefined, removal: Removal): Partial<DeletionRecord> {
  if (record?.phase !== 'queued') return {};
  const { removalId, cause, consent, reclaimAtMs, healthEvents } = record;
  const notice = { removalId, reclaimAtMs, healthEvents };
  return removal.cause === cause || removal.cause === 'adopted'
    ? { ...notice, cause, consent, podUids: undefined }
    : notice;
}

/** Opens and cancels deletion records. Reconciling then gives each open one its execution. */
export class Removals {
  private readonly rollouts = new Map<string, Promise<string | undefined>>();
  private podsByNode: Map<string | undefined, Pod[]> | undefined;

  constructor(private readonly actor: Actor) {}

  async start(removal: Removal | NodeRemoval): Promise<boolean> {
    const isAskedFor = isInterruption(removal.cause) || isQueuedFirst(removal.cause);
    if (!isAskedFor && (await this.isRolling(removal))) return false;
    const hooks = removal.cause === 'lifecycle-hook' ? await this.readHooks(removal) : {};
    return this.open(removal, hooks, 'drain-started');
  }

  async awaitReplacement(removal: NodeReplacement): Promise<boolean> {
    const giveUpAtMs = Date.parse(removal.giveUpAt);
    return (
      !(await this.isRolling(removal)) && this.open(removal, { phase: 'waiting', giveUpAtMs }, 'replacement-started')
    );
  }

  async adopt(removal: NodeRemoval): Promise<boolean> {
    const node = await this.actor.context.cluster.readNode(removal.node);
    const taintValue = node && deletionTaintValue(node);
    if (taintValue === undefined || node?.uid !== this.actor.nodes.get(removal.node)?.uid) return false;
    return this.open(removal, { taintValue }, 'drain-started');
  }

  async cancel({ instanceId, node, ...cancellation }: CancelledDrain): Promise<boolean> {
    const { actor } = this;
    const { removalId, phase } = actor.records.get(instanceId)?.value ?? {};
    // What was read of this record is out of date from here on, unless it is left for reconciling to close.
    if (phase !== 'cancelling') actor.records.delete(instanceId);
    const isSameDrain = (record: DeletionRecord): boolean =>
      record.removalId === removalId && !isInterruption(record.cause);
    if (await cancelDrain(actor.context, instanceId, cancellation, isSameDrain)) return true;
    return actor.defer('Cancel', { instanceId, node }, 'The drain had moved on.');
  }

  /** The plan may have known of a rollout only from a cache. */
  private async isRolling(removal: Removal): Promise<boolean> {
    const { actor, rollouts } = this;
    const group = actor.observation.snapshot.groups.find(({ name }) => name === removal.group);
    if (group && !rollouts.has(group.name)) rollouts.set(group.name, actor.context.account.readRollout(group));
    const rollout = await rollouts.get(removal.group);
    if (rollout !== undefined) actor.defer('Drain', removal, `The group is under ${rollout}.`);
    return rollout !== undefined;
  }

  /** The group's hooks, for a wait that no event has told of yet. Those that the settings name are Ebbtide's to keep alive. */
  private async readHooks({ group }: Removal): Promise<Partial<DeletionRecord>> {
    const { context, observation, nowMs } = this.actor;
    const { account, settings } = context;
    // The last plan would have seen the wait, had it begun by then.
    const sinceMs = observation.snapshot.lastPlannedAtMs ?? nowMs;
    const found: { -readonly [Key in keyof DeletionRecord]?: DeletionRecord[Key] } = {};
    for (const name of await account.listTerminationHooks(group)) {
      const timeouts = await account.readHook(group, name);
      if (!timeouts) continue;
      const { heartbeatTimeoutMs, globalTimeoutMs } = timeouts;
      if (settings.lifecycleHookNames.includes(name)) {
        found.hooks = [...(found.hooks ?? []), { name, token: '', heartbeatTimeoutMs }];
        found.reclaimAtMs = Math.min(found.reclaimAtMs ?? Infinity, sinceMs + globalTimeoutMs);
      } else {
        found.hookTimeoutAtMs = Math.min(found.hookTimeoutAtMs ?? Infinity, sinceMs + heartbeatTimeoutMs);
      }
    }
    return found;
  }

  private seedOf(removal: Removal | NodeRemoval): RecordSeed {
    const { snapshot } = this.actor.observation;
    const { instanceId, group, removalId, cause, dollarsPerHour } = removal;
    const seed = { instanceId, group, removalId, cause, dollarsPerHour, clusterUid: clusterUidOf(snapshot) ?? '' };
    if (!('node' in removal)) return seed;
    const node = this.actor.nodes.get(removal.node);
    if (!node) return seed;
    this.podsByNode ??= groupBy(snapshot.cluster.pods, ({ nodeName }) => nodeName);
    const podUids = (this.podsByNode.get(node.name) ?? []).filter(isWorkload).map(({ uid }) => uid);
    return { ...seed, node: nodeReference(node), podUids, isUnfitForReuse: removal.isUnfitForReuse };
  }

  private async open(
    removal: Removal | NodeRemoval,
    particulars: Partial<DeletionRecord>,
    event: 'drain-started' | 'replacement-started',
  ): Promise<boolean> {
    const { actor } = this;
    const earlier = actor.records.get(removal.instanceId);
    const isTaken = earlier !== undefined && isOpen(earlier.value) && !isPending(earlier.value);
    const seed = { ...this.seedOf(removal), ...particulars, ...requestOf(earlier?.value, removal) };
    const record = newRecord(seed, earlier?.value, actor.nowMs);
    // A hook may time out before the next iteration, so its drain does not wait for a broken record to be deleted.
    const broken = actor.observation.unreadable.find(
      ({ item, isNewer }) => removal.cause === 'lifecycle-hook' && item.sk === removal.instanceId && !isNewer,
    );
    const stored = isTaken ? undefined : await actor.context.store.records.put(record, earlier ?? broken);
    if (!stored) return actor.defer('Drain', removal, 'The instance has another record.');
    actor.records.set(removal.instanceId, stored);
    actor.context.reporter.log(removalEntry(removal, event));
    return true;
  }
}
