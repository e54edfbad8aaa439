import pMap from 'p-map';
import { describeError } from '../../errors.js';
import type { IterationContext } from '../../context.js';
import type { Memory, PodScaleUp } from '../../model/memory.js';
import type { Node } from '../../model/node.js';
import { podKey, type Pod } from '../../model/pod.js';
import { SECOND_MS } from '../../model/time.js';
import type { AuditEntry } from '../../ports/audit.js';
import type { Lease } from '../../store/leases.js';
import type { StoredRecord } from '../../store/records.js';
import type { Observation } from '../observe.js';

type ActionKind =
  'ScaleUp' | 'Adopt' | 'Cancel' | 'Withdraw' | 'Drain' | 'Replace' | 'Reconcile' | 'LiftProtection' | 'SoftTaint';

const CONCURRENT_ACTIONS = 5;
/** Each rewrites the cluster's one copy of all protections, so two at once would undo each other's change. */
const ONE_AT_A_TIME: readonly ActionKind[] = ['Withdraw', 'LiftProtection'];

/** What must be left of the invocation for an action to be started. Pending pods may use more of it. */
const RESERVED_MS = { ScaleUp: 8 * SECOND_MS, other: 15 * SECOND_MS };

export type About = Pick<AuditEntry, 'node' | 'group' | 'instanceId'>;

/** Runs a plan's actions, each on its own: one that fails stops no other, and fails the iteration at its end. */
export class Actor {
  readonly failures: string[] = [];
  /** By instance id, as this iteration last read or wrote them. */
  readonly records: Map<string, StoredRecord>;
  readonly nodes: ReadonlyMap<string, Node>;
  /** The section of `memory` that scale-ups add to. */
  readonly purchases: Record<string, PodScaleUp>;
  actionCount = 0;
  private podsByKey: ReadonlyMap<string, Pod> | undefined;

  constructor(
    readonly context: IterationContext,
    readonly observation: Observation,
    public memory: Memory,
    private readonly lock: Lease,
  ) {
    this.purchases = { ...memory.purchases };
    this.memory = { ...memory, purchases: this.purchases };
    this.records = new Map(observation.records.map((stored) => [stored.value.instanceId, stored]));
    this.nodes = new Map(observation.snapshot.cluster.nodes.map((node) => [node.name, node]));
  }

  get nowMs(): number {
    return this.context.clock.nowMs();
  }

  podNamed(key: string): Pod | undefined {
    this.podsByKey ??= new Map(this.observation.snapshot.cluster.pods.map((pod) => [podKey(pod), pod]));
    return this.podsByKey.get(key);
  }

  /** Returns whether every item's action was done. `action` returns false when it had to be put off. */
  async each<Item extends About>(
    kind: ActionKind,
    items: readonly Item[],
    action: (item: Item) => Promise<boolean | void>,
  ): Promise<boolean> {
    if (items.length === 0) return true;
    if (!(await this.lock.isHeld())) throw new Error('Another iteration has taken over the lock.');
    const attempt = async (item: Item): Promise<boolean> => {
      const reservedMs = kind === 'ScaleUp' ? RESERVED_MS.ScaleUp : RESERVED_MS.other;
      if (this.context.timeLeftMs() < reservedMs) return this.defer(kind, item, 'The iteration is short of time.');
      this.actionCount++;
      try {
        return (await action(item)) !== false;
      } catch (error) {
        return this.fail(kind, item, error);
      }
    };
    const concurrency = ONE_AT_A_TIME.includes(kind) ? 1 : CONCURRENT_ACTIONS;
    return (await pMap(items, attempt, { concurrency })).every(Boolean);
  }

  defer(reason: ActionKind, { node, group, instanceId }: About, why: string): false {
    const message = `${why} The next iteration plans again.`;
    this.context.reporter.log({ event: 'action-deferred', reason, message, node, group, instanceId });
    return false;
  }

  private fail(reason: ActionKind, { node, group, instanceId }: About, error: unknown): false {
    const message = describeError(error);
    this.failures.push(`${reason} failed: ${message}`);
    this.context.reporter.log({ event: 'action-failed', level: 'error', reason, message, node, group, instanceId });
    return false;
  }
}
