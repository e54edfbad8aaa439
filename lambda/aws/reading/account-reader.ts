import type { AutoScalingGroup } from '@aws-sdk/client-auto-scaling';
import type { InstanceTypeInfo, SpotPrice } from '@aws-sdk/client-ec2';
import pMap from 'p-map';
import { SECOND_MS } from '../../model/time.js';
import type { Clock } from '../../ports/services.js';
import type { AwsClients } from '../clients.js';
import { mergeAwsDocuments, type AwsDocuments } from '../convert/aws-documents.js';
import type { DiscoverySettings } from '../convert/discovery.js';
import { launchSourcesOf } from '../convert/launch-sources.js';
import { launchesSpot } from '../convert/launch.js';
import { describeError } from '../../errors.js';
import { listGroups } from './group-calls.js';
import { InstanceTypeCache, instanceTypeSource, listPriceSource, spotPriceSource } from './instance-type-cache.js';
import { LaunchReader } from './launch-reader.js';
import { paceMsFor, StatusReader } from './status-reader.js';

const CONCURRENT_GROUPS = 4;
const MAX_RETRY_AFTER_MS = 30 * SECOND_MS;
/** The rest is for instance types and prices. */
const GROUPS_SHARE_OF_BUDGET = 0.75;

interface AccountReading {
  readonly documents: AwsDocuments;
  readonly errorsByGroup: ReadonlyMap<string, string>;
}

interface GroupReading {
  readonly name: string;
  readonly documents: AwsDocuments;
  readonly launchTypeNames: readonly string[];
  readonly runningTypeNames: readonly string[];
  readonly isSpot: boolean;
  readonly error?: string;
}

function readingOf(group: AutoScalingGroup, documents: AwsDocuments, error?: string): GroupReading {
  const sources = launchSourcesOf(group, documents);
  return {
    name: group.AutoScalingGroupName ?? '',
    documents,
    launchTypeNames: [
      ...sources.flatMap((source) => source.typeName ?? []),
      ...(documents.MatchedInstanceTypes ?? []).flatMap((matched) => matched.Names),
    ],
    runningTypeNames: (group.Instances ?? []).flatMap((instance) => instance.InstanceType ?? []),
    isSpot: launchesSpot({ group, sources, nodegroup: documents.nodegroup?.[0] }),
    error,
  };
}

function pricedTypeNames(readings: readonly GroupReading[], isSpot: boolean): string[] {
  const priced = readings.filter((reading) => reading.isSpot === isSpot);
  return priced.flatMap((reading) => [...reading.runningTypeNames, ...reading.launchTypeNames]);
}

/** Collects the documents that `groupsFrom` converts. Reads must not overlap. */
export class AccountReader {
  private readonly launches: LaunchReader;
  private readonly statuses: StatusReader;
  private readonly types: InstanceTypeCache<InstanceTypeInfo>;
  private readonly listPrices: InstanceTypeCache<string>;
  private readonly spotPrices: InstanceTypeCache<SpotPrice>;

  constructor(
    private readonly clients: AwsClients,
    private readonly settings: DiscoverySettings,
    private readonly clock: Clock,
  ) {
    this.launches = new LaunchReader(clients, clock);
    this.statuses = new StatusReader(clients, clock);
    this.types = new InstanceTypeCache(clock, instanceTypeSource(clients));
    this.listPrices = new InstanceTypeCache(clock, listPriceSource(clients));
    this.spotPrices = new InstanceTypeCache(clock, spotPriceSource(clients, clock));
  }

  /**
   * Throws when the listing fails. A group that is not reached within `budgetMs` gets an error. The next read finds
   * the earlier groups cached, and so gets further.
   */
  async read(isShrinking: (name: string) => boolean, budgetMs: number): Promise<AccountReading> {
    const groups = await listGroups(this.clients, this.settings);
    const retryAfterMs = Math.min(MAX_RETRY_AFTER_MS, paceMsFor(groups.length));
    this.launches.begin(groups, retryAfterMs);
    this.statuses.begin(groups, isShrinking, retryAfterMs);

    const groupsDeadlineMs = this.clock.nowMs() + budgetMs * GROUPS_SHARE_OF_BUDGET;
    const readings = await pMap(groups, (group) => this.readGroup(group, groupsDeadlineMs), {
      concurrency: CONCURRENT_GROUPS,
    });
    const byType = await this.readByType(readings, this.clock.nowMs() + budgetMs * (1 - GROUPS_SHARE_OF_BUDGET));

    const errorsByGroup = new Map<string, string>();
    for (const { name, launchTypeNames, error = this.types.errorFor(launchTypeNames) } of readings) {
      if (error !== undefined) errorsByGroup.set(name, error);
    }
    return { documents: mergeAwsDocuments([...readings.map((reading) => reading.documents), byType]), errorsByGroup };
  }

  private async readGroup(group: AutoScalingGroup, deadlineMs: number): Promise<GroupReading> {
    const listedOnly = { AutoScalingGroups: [group] };
    if (this.clock.nowMs() > deadlineMs)
      return readingOf(group, listedOnly, 'There was no time left to read this group');
    try {
      return readingOf(group, mergeAwsDocuments([await this.launches.read(group), await this.statuses.read(group)]));
    } catch (error) {
      return readingOf(group, listedOnly, describeError(error));
    }
  }

  private async readByType(readings: readonly GroupReading[], deadlineMs: number): Promise<AwsDocuments> {
    const typeNames = readings.flatMap((reading) => reading.launchTypeNames);
    const [InstanceTypes, PriceList, SpotPriceHistory] = await Promise.all([
      this.types.read(typeNames, deadlineMs),
      this.listPrices.read(pricedTypeNames(readings, false), deadlineMs),
      this.spotPrices.read(pricedTypeNames(readings, true), deadlineMs),
    ]);
    return { InstanceTypes, PriceList, SpotPriceHistory };
  }
}
