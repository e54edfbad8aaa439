import type { AutoScalingGroup } from '@aws-sdk/client-auto-scaling';
import type { Instance } from '@aws-sdk/client-ec2';
import { failureOf } from '../../errors.js';
import type { GroupState } from '../../model/group.js';
import { MINUTE_MS } from '../../model/time.js';
import type { Clock } from '../../ports/services.js';
import type { AwsClients } from '../clients.js';
import type { AwsDocuments } from '../convert/aws-documents.js';
import { onDemandBaseUnitsOf } from '../convert/purchase-options.js';
import { describeInstances } from './instance-calls.js';

/** So that an EC2 that times out does not slow every read of a group. */
const RETRY_AFTER_MS = MINUTE_MS;

/** Asks EC2 whether an instance is on-demand or spot. That never changes, so each instance is asked about once. */
export class PurchaseOptionReader {
  private readonly instancesById = new Map<string, Instance>();
  private retryAtMs = 0;
  private failure: string | undefined;

  constructor(
    private readonly clients: AwsClients,
    private readonly clock: Clock,
  ) {}

  /** Covers only the groups with an on-demand base. Never throws: an instance that cannot be read is left out. */
  async read(groups: readonly AutoScalingGroup[]): Promise<AwsDocuments> {
    const ids = groups
      .filter((group) => onDemandBaseUnitsOf(group) !== undefined)
      .flatMap(({ Instances = [] }) => Instances.flatMap(({ InstanceId }) => InstanceId ?? []));
    if (this.clock.nowMs() >= this.retryAtMs) await this.load(ids.filter((id) => !this.instancesById.has(id)));
    return { Reservations: [{ Instances: ids.flatMap((id) => this.instancesById.get(id) ?? []) }] };
  }

  /** Why the last read left out an instance of the group, if a failure did that. */
  errorFor({ onDemandBaseUnits, instances }: GroupState): string | undefined {
    const isComplete = onDemandBaseUnits === undefined || instances.every(({ id }) => this.instancesById.has(id));
    return isComplete ? undefined : this.failure;
  }

  private async load(ids: readonly string[]): Promise<void> {
    try {
      for (const { InstanceId = '', InstanceLifecycle } of await describeInstances(this.clients, ids)) {
        this.instancesById.set(InstanceId, { InstanceId, InstanceLifecycle });
      }
      this.failure = undefined;
    } catch (error) {
      this.failure = failureOf('DescribeInstances', error);
      this.retryAtMs = this.clock.nowMs() + RETRY_AFTER_MS;
    }
  }
}
