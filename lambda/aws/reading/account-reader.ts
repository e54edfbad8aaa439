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
import { onDemandBaseUnitsOf } from '../convert/purchase-options.js';
import { typeNamesToWeigh } from '../convert/weights.js';
import type { GroupRead } from './cache.js';
import { listGroups } from './group-calls.js';
import { InstanceTypeCache, instanceTypeSource, listPriceSource, spotPriceSource } from './instance-type-cache.js';
import { LaunchReader } from './launch-reader.js';
import { paceMsFor, StatusReader, type Interest } from './status-reader.js';

const CONCURRENT_GROUPS = 4;
const MAX_RETRY_AFTER_MS = 30 * SECOND_MS;
/** The rest is for instance types and prices. */
const GROUPS_SHARE_OF_BUDGET = 0.75;

/** What went wrong in reading one group. */
export interface GroupFaults {
  readonly failures: readonly string[];
  /** A read that says what the group launches has no earlier value to fall back on. */
  readonly isLaunchUnknown: boolean;
  readonly priceError: string | undefined;
}

interface AccountReading {
  readonly documents: AwsDocuments;
  readonly faultsByGroup: ReadonlyMap<string, GroupFaults>;
}

interface GroupReading extends Omit<GroupFaults, 'priceError'> {
  readonly name: string;
  readonly documents: AwsDocuments;
  readonly launchTypeNames: readonly string[];
  readonly runningTypeNames: readonly string[];
  readonly weighedTypeNames: readonly string[];
  readonly isSpot: boolean;
  readonly hasOnDemandBase: boolean;
}

/** A type that a group runs but no longer launches tells which of its nodes' amounts follow the type. */
function describedTypeNames({ launchTypeNames, runningTypeNames }: GroupReading): string[] {
  return launchTypeNames.length > 0 ? [...launchTypeNames, ...runningTypeNames] : [];
}

function pricedTypeNames(readings: readonly GroupReading[], isSpot: boolean): string[] {
  const priced = readings.filter((reading) => reading.isSpot === isSpot || (!isSpot && reading.hasOnDemandBase));
  return priced.flatMap((reading) => [...reading.runningTypeNames, ...reading.launchTypeNames]);
}

/** Collects the documents that `groupsFrom` converts. Reads must not overlap. */
export class AccountReader {
  private readonly launches: LaunchReader;
  private readonly statuses: StatusReader;
  private readonly types: InstanceTypeCache<InstanceTypeInfo>;
  private readonly listPrices: InstanceTypeCache<string>;
  private readonly spotPrices: InstanceTypeCache<SpotPrice>;
  /** By group name: when the group was last read to its end within the time. */
  private readAtMs = new Map<string | undefined, number>();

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
   * Throws only when the listing fails. Any other read that fails, or is not reached within `budgetMs`, gives its last
   * good value and a fault. The next read begins with the groups that this one did not reach.
   */
  async read(interest: Interest, budgetMs: number): Promise<AccountReading> {
    const groups = await listGroups(this.clients, this.settings);
    const retryAfterMs = Math.min(MAX_RETRY_AFTER_MS, paceMsFor(groups.length));
    this.launches.begin(groups);
    const InstanceTypes = await this.readTypesToWeigh(groups);
    this.statuses.begin(groups, InstanceTypes, interest);

    const deadlineMs = this.clock.nowMs() + budgetMs * GROUPS_SHARE_OF_BUDGET;
    const readings = await this.readInTurn(groups, { deadlineMs, retryAfterMs });
    const byType = await this.readByType(readings, this.clock.nowMs() + budgetMs * (1 - GROUPS_SHARE_OF_BUDGET));
    return {
      documents: mergeAwsDocuments([...readings.map((reading) => reading.documents), byType, { InstanceTypes }]),
      faultsByGroup: new Map(readings.map((reading) => [reading.name, this.faultsOf(reading)])),
    };
  }

  /** Makes no call unless a group counts vCPUs or memory. Never throws, and may overlap a read. */
  readTypesToWeigh(groups: readonly AutoScalingGroup[]): Promise<InstanceTypeInfo[]> {
    return this.types.read(groups.flatMap(typeNamesToWeigh), Infinity);
  }

  /** In a fixed order, renewing what the first groups have cached could use up the time, and the last would never be read. */
  private async readInTurn(
    groups: readonly AutoScalingGroup[],
    limits: Omit<GroupRead, 'failures'>,
  ): Promise<GroupReading[]> {
    const startedAtMs = this.clock.nowMs();
    const lastReadAtMs = (group: AutoScalingGroup): number => this.readAtMs.get(group.AutoScalingGroupName) ?? 0;
    this.readAtMs = new Map(groups.map((group) => [group.AutoScalingGroupName, lastReadAtMs(group)]));
    const queue = [...groups.entries()].sort(([, a], [, b]) => lastReadAtMs(a) - lastReadAtMs(b));
    const readings: GroupReading[] = [];
    const readOne = async ([index, group]: [number, AutoScalingGroup]): Promise<void> => {
      readings[index] = await this.readGroup(group, { ...limits, failures: new Set() });
      if (this.clock.nowMs() <= limits.deadlineMs) this.readAtMs.set(group.AutoScalingGroupName, startedAtMs);
    };
    await pMap(queue, readOne, { concurrency: CONCURRENT_GROUPS });
    return readings;
  }

  private async readGroup(group: AutoScalingGroup, read: GroupRead): Promise<GroupReading> {
    // Auto Scaling's reads come first, so that a slow EC2 or EKS cannot hide a failed launch.
    const parts = [
      await this.statuses.read(group, read),
      ...(await this.launches.read(group, read)),
      await this.statuses.readNodegroup(group, read),
    ];
    const documents = mergeAwsDocuments(parts.filter((part) => part !== undefined));
    const sources = launchSourcesOf(group, documents);
    return {
      name: group.AutoScalingGroupName ?? '',
      documents,
      launchTypeNames: [
        ...sources.flatMap((source) => source.typeName ?? []),
        ...(documents.MatchedInstanceTypes ?? []).flatMap((matched) => matched.Names),
      ],
      runningTypeNames: (group.Instances ?? []).flatMap((instance) => instance.InstanceType ?? []),
      weighedTypeNames: typeNamesToWeigh(group),
      isSpot: launchesSpot({ group, sources, nodegroup: documents.nodegroup?.[0] }),
      hasOnDemandBase: onDemandBaseUnitsOf(group) !== undefined,
      failures: [...read.failures],
      isLaunchUnknown: parts.includes(undefined),
    };
  }

  private faultsOf(reading: GroupReading): GroupFaults {
    const { failures, isLaunchUnknown, isSpot } = reading;
    const typeError = this.types.errorFor([...describedTypeNames(reading), ...reading.weighedTypeNames]);
    return {
      failures: typeError === undefined ? failures : [...failures, typeError],
      isLaunchUnknown: isLaunchUnknown || typeError !== undefined,
      priceError: (isSpot ? this.spotPrices : this.listPrices).stalenessOf(pricedTypeNames([reading], isSpot)),
    };
  }

  private async readByType(readings: readonly GroupReading[], deadlineMs: number): Promise<AwsDocuments> {
    const typeNames = readings.flatMap(describedTypeNames);
    const [InstanceTypes, PriceList, SpotPriceHistory] = await Promise.all([
      this.types.read(typeNames, deadlineMs),
      this.listPrices.read(pricedTypeNames(readings, false), deadlineMs),
      this.spotPrices.read(pricedTypeNames(readings, true), deadlineMs),
    ]);
    return { InstanceTypes, PriceList, SpotPriceHistory };
  }
}
