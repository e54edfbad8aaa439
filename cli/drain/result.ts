import type { DrainCause } from '../../lambda/model/causes.js';
import type { Finding } from '../../lambda/model/finding.js';
import type { Blocker } from '../../lambda/model/plan.js';
import type { DeletionRecord, DrainPhase } from '../../lambda/model/record.js';

export interface AcceptedDrain {
  readonly node: string;
  readonly instanceId: string;
  readonly group: string;
  readonly removalId: string;
  readonly cause: DrainCause;
  readonly phase: DrainPhase;
  /** With `--wait`, once the drain has ended. */
  readonly outcome?: 'removed' | 'given-up';
  /** Why it was given up. */
  readonly reason?: string;
  readonly message?: string;
}

export interface RefusedDrain {
  readonly node: string;
  readonly message: string;
  readonly blockers: readonly Blocker[];
  readonly holds: readonly Finding[];
}

/** What `--disrupt` will do to one workload. */
export interface Harm {
  /** As in `Deployment default/web`. */
  readonly workload: string;
  readonly reason: 'OnlyReplica' | 'BeyondAllowance' | 'CutShort' | 'NoRoom';
  readonly message: string;
  readonly pods: readonly string[];
}

/** The JSON output of `ebbtide drain`. */
export interface DrainResult {
  readonly dryRun: boolean;
  readonly drains: readonly AcceptedDrain[];
  readonly refused: readonly RefusedDrain[];
  /** With `--disrupt`. */
  readonly harms?: readonly Harm[];
}

export function acceptedDrainOf({ node, instanceId, group, removalId, cause, phase }: DeletionRecord): AcceptedDrain {
  return { node: node?.name ?? instanceId, instanceId, group, removalId, cause, phase };
}
