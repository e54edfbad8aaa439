import type { AutoScalingGroup, Instance } from '@aws-sdk/client-auto-scaling';
import { unmetUnits } from '../../model/group.js';
import { MINUTE_MS } from '../../model/time.js';
import type { Clock } from '../../ports/services.js';
import type { AwsClients } from '../clients.js';
import { mergeAwsDocuments, type AwsDocuments } from '../convert/aws-documents.js';
import { groupStateOf, tagsOf } from '../convert/group-state.js';
import { nodegroupNameOf } from '../convert/managed.js';
import { Cache } from './cache.js';
import { describeActivities, describeNodegroup, describeRefreshes, describeWarmPool } from './group-calls.js';

const ROLLOUT_MAX_AGE_MS = MINUTE_MS;
const WARM_POOL_MAX_AGE_MS = MINUTE_MS;
const NODEGROUP_MAX_AGE_MS = 5 * MINUTE_MS;

const UNPACED_GROUPS = 20;
const PACE_PER_GROUP_MS = 500;

/** How long to cache a per-group call: not at all for a few groups, else enough to make 2 to 3 calls a second. */
export function paceMsFor(groupCount: number): number {
  return groupCount <= UNPACED_GROUPS ? 0 : groupCount * PACE_PER_GROUP_MS;
}

/** Reads groups' activities, instance refreshes, warm pools and managed node groups. Each takes one call per group. */
export class StatusReader {
  private readonly documents: Cache<AwsDocuments>;
  private readonly warmPools: Cache<Instance[]>;
  private unmet: ReadonlySet<AutoScalingGroup> = new Set();
  private shrinking: ReadonlySet<AutoScalingGroup> = new Set();
  private retryAfterMs = 0;

  constructor(
    private readonly clients: AwsClients,
    clock: Clock,
  ) {
    this.documents = new Cache(clock);
    this.warmPools = new Cache(clock);
  }

  /** Call with every new listing, before `read`. */
  begin(groups: readonly AutoScalingGroup[], isShrinking: (name: string) => boolean, retryAfterMs: number): void {
    this.unmet = new Set(groups.filter((group) => unmetUnits(groupStateOf(group)) > 0));
    this.shrinking = new Set(groups.filter((group) => isShrinking(group.AutoScalingGroupName ?? '')));
    this.retryAfterMs = retryAfterMs;
  }

  /** Includes the group itself, with its warm pool among its instances. */
  async read(group: AutoScalingGroup): Promise<AwsDocuments> {
    return mergeAwsDocuments([
      { AutoScalingGroups: [await this.withWarmPool(group)] },
      this.unmet.has(group) ? await this.readActivities(group) : {},
      this.shrinking.has(group) ? await this.readRefreshes(group) : {},
      await this.readNodegroup(group),
    ]);
  }

  private async withWarmPool(group: AutoScalingGroup): Promise<AutoScalingGroup> {
    const { AutoScalingGroupName: name = '', Instances = [], WarmPoolConfiguration } = group;
    if (!WarmPoolConfiguration) return group;
    const freshness = { maxAgeMs: WARM_POOL_MAX_AGE_MS, retryAfterMs: this.retryAfterMs };
    const pool = await this.warmPools.get(name, freshness, () => describeWarmPool(this.clients, name));
    const listed = new Set(Instances.map((instance) => instance.InstanceId));
    const warm = pool.filter((each) => each.LifecycleState?.startsWith('Warmed') && !listed.has(each.InstanceId));
    return { ...group, Instances: [...Instances, ...warm] };
  }

  private readActivities({ AutoScalingGroupName: name = '' }: AutoScalingGroup): Promise<AwsDocuments> {
    return this.cached(`activities ${name}`, paceMsFor(this.unmet.size), async () => ({
      Activities: await describeActivities(this.clients, name),
    }));
  }

  private readRefreshes({ AutoScalingGroupName: name = '' }: AutoScalingGroup): Promise<AwsDocuments> {
    return this.cached(`refreshes ${name}`, this.rolloutMaxAgeMs(), async () => ({
      InstanceRefreshes: await describeRefreshes(this.clients, name),
    }));
  }

  private async readNodegroup(group: AutoScalingGroup): Promise<AwsDocuments> {
    const name = nodegroupNameOf(tagsOf(group));
    if (!name) return {};
    const maxAgeMs = this.shrinking.has(group) ? this.rolloutMaxAgeMs() : NODEGROUP_MAX_AGE_MS;
    return this.cached(`nodegroup ${name.clusterName} ${name.nodegroupName}`, maxAgeMs, async () => {
      const nodegroup = await describeNodegroup(this.clients, name);
      return { nodegroup: nodegroup && [nodegroup] };
    });
  }

  private rolloutMaxAgeMs(): number {
    return Math.max(ROLLOUT_MAX_AGE_MS, paceMsFor(this.shrinking.size));
  }

  private cached(key: string, maxAgeMs: number, load: () => Promise<AwsDocuments>): Promise<AwsDocuments> {
    return this.documents.get(key, { maxAgeMs, retryAfterMs: this.retryAfterMs }, load);
  }
}
