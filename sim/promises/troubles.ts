import type { DescribeInstanceTypesRequest } from '@aws-sdk/client-ec2';
import { DAY_MS } from '../../lambda/model/time.js';
import { PRIORITY_CONFIG_MAP } from '../../lambda/model/well-known.js';
import type { Item } from '../../lambda/ports/table.js';
import { isDamaged, itemsIn } from '../damaged-items.js';
import type { Call, Fault, Outcome, Run } from '../runtime/call.js';
import type { WorldView } from '../world-view.js';

/** The reads of AWS that an iteration can grow a group without. Prices are not among them: no job needs those. */
export const OPTIONAL_READS = [
  'DescribeLaunchTemplateVersions',
  'DescribeLaunchConfigurations',
  'DescribeImages',
  'DescribeInstanceTypes',
  'DescribeInstances',
  'DescribeNodegroup',
  'DescribeScalingActivities',
  'DescribeInstanceRefreshes',
  'DescribeWarmPool',
];

/** What one iteration met. */
export interface Trouble {
  /** The optional reads for its plan that failed, and that it did not make good. */
  readonly failedReads: Map<string, Call>;
  /** By `pk/sk`. */
  readonly damagedItems: Map<string, Item>;
  /** The items that it wrote. */
  readonly written: Set<string>;
  /** One of its other calls failed or stalled, so it may not have got as far as it would have. */
  hasOtherFault: boolean;
  hasSeenPause: boolean;
  /** From its read of the records to its next write. */
  isObserving: boolean;
}

/** What a message has to contain to name the read. Undefined for a call that is no optional read. */
export function optionalReadOf({ operation, subject }: Call): string | undefined {
  if (OPTIONAL_READS.includes(operation)) return operation;
  return operation === 'get configmaps' && subject === PRIORITY_CONFIG_MAP ? subject : undefined;
}

function typeNamesIn({ input }: Call): string[] {
  return (input as DescribeInstanceTypesRequest).Filters?.flatMap(({ Values = [] }) => Values) ?? [];
}

/** A holder knows its lease by the version, and deletes it at the end, so other damage to it holds nothing back. */
function isOwnLease({ pk, body }: Item, { id }: Run): boolean {
  return pk === 'lease' && typeof body === 'string' && body.includes(`"owner":"${id}"`);
}

/** Follows the failed reads and damaged items that each iteration meets, from its calls alone. */
export class Troubles {
  private readonly byRun = new WeakMap<Run, Trouble>();
  /** An iteration reads the table for its plan, protections included, and then the groups. */
  private readonly lastReadForPlan = new WeakMap<Run, 'table' | 'groups'>();
  private typesReadAtMs = Infinity;

  constructor(private readonly world: WorldView) {
    world.gate.observe({
      delayed: ({ run }) => (this.of(run).hasOtherFault = true),
      finished: (call, outcome, fault) => {
        if (call.run.kind === 'iteration') this.note(call, outcome, fault);
      },
    });
  }

  of(run: Run): Trouble {
    const trouble = this.byRun.get(run) ?? {
      failedReads: new Map(),
      damagedItems: new Map(),
      written: new Set(),
      hasOtherFault: false,
      hasSeenPause: false,
      isObserving: false,
    };
    this.byRun.set(run, trouble);
    return trouble;
  }

  private note(call: Call, outcome: Outcome, fault: Fault | undefined): void {
    const trouble = this.of(call.run);
    const nowMs = this.world.clock.nowMs();
    const listsRecords = call.operation === 'Query' && call.subject === 'record';
    if (listsRecords) trouble.isObserving = true;
    const lastRead = this.lastReadForPlan.get(call.run);
    if (call.operation === 'Query' && call.subject === 'protection' && !lastRead)
      this.lastReadForPlan.set(call.run, 'table');
    if (call.operation === 'DescribeAutoScalingGroups' && lastRead) this.lastReadForPlan.set(call.run, 'groups');
    // A later listing serves only the audit log, so a record that was damaged since has held nothing back.
    const isAfterPlan = listsRecords && lastRead === 'groups';
    if (call.operation === 'PutItem') trouble.written.add(call.subject);
    if (call.isWrite) trouble.isObserving = false;
    for (const item of fault === undefined && !isAfterPlan ? itemsIn(call, outcome) : []) {
      trouble.hasSeenPause ||= item.sk === 'pause';
      if (isDamaged(item, nowMs) && !isOwnLease(item, call.run))
        trouble.damagedItems.set(`${item.pk}/${item.sk}`, item);
      // Someone has mended it since this run's earlier read.
      else trouble.damagedItems.delete(`${item.pk}/${item.sk}`);
    }
    const read = optionalReadOf(call);
    if (read === undefined || !trouble.isObserving) {
      trouble.hasOtherFault ||= fault !== undefined;
      return;
    }
    if (read === 'DescribeInstanceTypes') {
      if (outcome.isHeard) this.typesReadAtMs = Math.min(this.typesReadAtMs, nowMs);
      // An instance type never changes, so the daily read of one that is known may fail at no cost.
      if (nowMs >= this.typesReadAtMs + DAY_MS) return;
      // A later read of more types makes good one of fewer.
      for (const [key, failed] of fault === undefined ? trouble.failedReads : []) {
        const isCovered =
          failed.operation === read && typeNamesIn(failed).every((name) => typeNamesIn(call).includes(name));
        if (isCovered) trouble.failedReads.delete(key);
      }
    }
    const key = `${read} ${call.service === 'kubernetes' ? '' : JSON.stringify(call.input)}`;
    if (fault === undefined) trouble.failedReads.delete(key);
    else trouble.failedReads.set(key, call);
  }
}
