import type { DrainCause } from './causes.js';
import { HOUR_MS, MINUTE_MS, SECOND_MS } from './time.js';

/** `queued` has yet to get its turn, and nothing is reserved for it. `waiting` has a replacement on its way. */
export type DrainPhase = 'queued' | 'waiting' | 'draining' | 'terminating' | 'done' | 'cancelling' | 'cancelled';

/** How far the `draining` phase has come. */
export type DrainStage = 'taint' | 'check' | 'evict' | 'detach' | 'daemons' | 'terminate';

/** What a drain changed on its node besides the taint, and so may undo. */
export interface NodeChanges {
  readonly cordon: boolean;
  readonly loadBalancerLabel: boolean;
}

export interface Cancellation {
  readonly reason: string;
  readonly message: string;
  readonly pod?: string;
  /** The workload whose restart failed. It keeps the node from now on. */
  readonly workload?: string;
  /** A pod came back in spite of the taint. Pods that tolerate the taint keep the node from now on. */
  readonly hasPodReturned?: boolean;
  /** The drain could not finish, as opposed to no longer being wanted. The node is then left alone for a while. */
  readonly isFailure: boolean;
}

export interface PendingHook {
  readonly name: string;
  /** Empty when the hook's event has not come. The instance id then names the action. */
  readonly token: string;
  readonly heartbeatTimeoutMs: number;
}

/** What an operator allowed with the flags of `ebbtide drain`. */
export interface Consent {
  /** `--delete-emptydir-data` */
  readonly deletesLocalData?: boolean;
  /** `--force`: pods with no controller, or a custom one, may be evicted. */
  readonly evictsUnreplicated?: boolean;
  /** `--disrupt`: evictions wait for no turn, no room and no Job. */
  readonly disrupts?: boolean;
  /** From `ebbtide verify`: the drain is cancelled as soon as any other workload is on the node. */
  readonly onlyPodUids?: readonly string[];
}

/** A rolling restart that moves a Deployment's only pod. It is stored before the Deployment is patched. */
export interface Restart {
  readonly namespace: string;
  readonly deployment: string;
  readonly podUid: string;
  readonly startedAtMs: number;
  /** The Deployment's generation and annotation before the patch. */
  readonly generation: number;
  readonly restartedFor?: string;
  /** Why it was given up. */
  readonly failure?: string;
}

/** The authoritative state of one removal. Keyed by instance, because node names are reused. */
export interface DeletionRecord {
  /** Follows the node through the audit log, from "unneeded" to "terminated". */
  readonly removalId: string;
  readonly instanceId: string;
  readonly group: string;
  /** Absent for an instance that never registered. */
  readonly node?: { readonly name: string; readonly uid: string };
  readonly clusterUid: string;
  readonly dollarsPerHour?: number;
  readonly cause: DrainCause;
  readonly consent?: Consent;
  /** The instance must not return to a warm pool. */
  readonly isUnfitForReuse?: true;
  readonly phase: DrainPhase;
  readonly stage: DrainStage;
  readonly createdAtMs: number;
  readonly stageStartedAtMs: number;
  readonly closedAtMs?: number;

  /** Names the one execution that may take steps. */
  readonly generation: number;
  /** When that execution should next take a step. Absent until its first. */
  readonly stepDueAtMs?: number;
  /** Executions in a row that ended without finishing one step. */
  readonly failedExecutions?: number;

  readonly taintValue: string;
  readonly changes?: NodeChanges;
  readonly taintedAtMs?: number;
  /** The workload that the drain set out to move. Any other is new. */
  readonly podUids?: readonly string[];
  /** For a hook that Ebbtide's own termination set off: the drain that led to it. */
  readonly earlierDrain?: Pick<DeletionRecord, 'cause' | 'podUids'>;
  /** The DaemonSet pods to evict. Their replacements are left running. */
  readonly daemonUids?: readonly string[];
  /** The latest deletion deadline among the pods still there. */
  readonly podsDeadlineMs?: number;
  /** By UID: when the drain first saw each pod that is now terminating. */
  readonly terminatingSinceMs?: Readonly<Record<string, number>>;
  /** When pods were last evicted. A plan from before then does not know where they went. */
  readonly evictedAtMs?: number;
  readonly restarts?: readonly Restart[];
  /** By workload name: the most replicas seen, where no controller states how many it wants. */
  readonly inferredReplicas?: Readonly<Record<string, number>>;
  /** Since when evictions have been refused with none getting through. */
  readonly refusedSinceMs?: number;
  /** When the drain went on without a pod that had outlived its deadline, or a DaemonSet pod that it failed to evict. */
  readonly overdueAtMs?: number;
  /** What the drain is waiting for, in words. */
  readonly waitingFor?: string;

  readonly terminateAttempts: number;
  readonly lastTerminateAtMs?: number;
  /** AWS confirmed that desired capacity fell with the instance. */
  readonly isDecremented?: boolean;

  /** When AWS takes the instance, drained or not. */
  readonly reclaimAtMs?: number;
  /** When each AWS Health event that stands is to begin, by its ARN. */
  readonly healthEvents?: Readonly<Record<string, number>>;
  /** When someone else's hook times out, unless they extend it. It shortens no grace period. */
  readonly hookTimeoutAtMs?: number;
  readonly hooks?: readonly PendingHook[];
  /** A `waiting` record is given up at this time. */
  readonly giveUpAtMs?: number;

  readonly cancellation?: Cancellation;
  /** Why the last attempt at a drain that is queued again was given up, and when. */
  readonly setback?: Pick<DeletionRecord, 'cancellation' | 'closedAtMs' | 'failures'>;
  /** Drains of this instance that failed, this one included. */
  readonly failures: number;
}

/** What is left of a consent when another cause takes the drain over. One that was given for some pods is for no others. */
export function lastingConsentOf({ consent }: DeletionRecord): Consent | undefined {
  return consent?.onlyPodUids ? undefined : consent;
}

export function isOpen(record: DeletionRecord): boolean {
  return record.phase !== 'done' && record.phase !== 'cancelled';
}

/** Open, but with no execution and no taint yet. */
export function isPending({ phase }: Pick<DeletionRecord, 'phase'>): boolean {
  return phase === 'queued' || phase === 'waiting';
}

export function removalIdOf(instanceId: string, sinceMs: number): string {
  return `${instanceId}-${String(Math.floor(sinceMs / SECOND_MS))}`;
}

const FIRST_RETRY_DELAY_MS = 5 * MINUTE_MS;
const LONGEST_RETRY_DELAY_MS = 6 * HOUR_MS;

const OPERATOR_RESPITE_MS = HOUR_MS;
export const CANCELLED_BY_OPERATOR = 'Operator';
export const MAINTENANCE_OVER = 'MaintenanceOver';

/** How the instance's last drain ended, also when its record has gone back into the queue. */
export function lastDrainOf(record: DeletionRecord | undefined): DeletionRecord['setback'] {
  return record?.setback ?? record;
}

/** The drain found a blocker that no plan could foresee. */
export function foundBlocker({ workload, hasPodReturned }: Cancellation): boolean {
  return workload !== undefined || hasPodReturned === true;
}

/** After a failed drain the node is left alone for a growing while, so that there is no evict loop. */
export function leftAloneUntilMs(record: DeletionRecord['setback']): number {
  if (!record?.cancellation || record.closedAtMs === undefined) return 0;
  if (record.cancellation.reason === CANCELLED_BY_OPERATOR) return record.closedAtMs + OPERATOR_RESPITE_MS;
  if (!record.cancellation.isFailure) return 0;
  return record.closedAtMs + Math.min(FIRST_RETRY_DELAY_MS * 3 ** (record.failures - 1), LONGEST_RETRY_DELAY_MS);
}

/** Added to the time that a replacement may take to register: it must also become Ready, and the drain get a slot. */
const REPLACEMENT_MARGIN_MS = 10 * MINUTE_MS;

export function replacementDeadlineMs(nowMs: number, provisionTimeMs: number): number {
  return nowMs + provisionTimeMs + REPLACEMENT_MARGIN_MS;
}
