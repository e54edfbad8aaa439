import type { Settings } from '../config/settings.js';
import { failureOf } from '../errors.js';
import type { Cluster, ConfigMap, Lease } from '../model/cluster.js';
import { PRIORITY_CONFIG_MAP } from '../model/well-known.js';
import { clusterUidOf } from '../policy/stand-down.js';
import type { Clock } from '../ports/services.js';
import type { ApiClient, Collection, Versioned } from './api-client.js';
import { collectionOf, LISTED_KINDS, objectPath } from './collections.js';
import { assembleCluster } from './convert/assemble-cluster.js';
import { KINDS, type Converted, type ConvertedByKind, type Kind } from './convert/kinds.js';
import { minorVersionOf } from './convert/node.js';
import { DeviceReader, type ReaderFactory } from './device-reader.js';
import { DEFAULT_READING_LIMITS, KindReader, type ReadingLimits } from './kind-reader.js';

const PROGRESS_STEP = 1000;

export type ClusterSettings = Pick<
  Settings,
  'namespace' | 'leaderLeaseName' | 'expanders' | 'enableDynamicResourceAllocation'
>;

export interface ReadingOptions {
  /** Called each time `readCluster` has converted another thousand objects. */
  readonly onProgress?: (objectCount: number) => void;
  readonly reading?: Partial<ReadingLimits>;
}

/** Reads objects and converts them to the model. Only `readCluster` uses a cache. */
export class ClusterReader {
  private readonly kindReaders: readonly (readonly [Kind, KindReader<Converted[Kind]>])[];
  private readonly deviceReader: DeviceReader;
  private readonly allReaders: KindReader<unknown>[] = [];
  private readonly limits: ReadingLimits;
  private server: { readonly minorVersion?: number; readonly askedAtMs: number } = { askedAtMs: -Infinity };
  private priorities: { configMap?: ConfigMap; error?: string } = {};
  private convertedCount = 0;
  /** Of the cluster that the caches hold. */
  private clusterUid: string | undefined;

  constructor(
    private readonly api: ApiClient,
    private readonly settings: ClusterSettings,
    private readonly clock: Clock,
    { onProgress, reading }: ReadingOptions,
  ) {
    this.limits = { ...DEFAULT_READING_LIMITS, ...reading };
    const readerOf: ReaderFactory = (kind, collection = collectionOf(kind)) => {
      const convert = (object: Versioned): Converted[typeof kind] => {
        if (++this.convertedCount % PROGRESS_STEP === 0) onProgress?.(this.convertedCount);
        return KINDS[kind].convert(object);
      };
      const reader = new KindReader(api, collection, convert, clock, this.limits);
      this.allReaders.push(reader);
      return reader;
    };
    this.kindReaders = LISTED_KINDS.map((kind) => [kind, readerOf(kind)]);
    this.deviceReader = new DeviceReader(readerOf);
  }

  /** When the endpoint leads to another cluster, a watch would add that one's changes to the old one's objects. */
  async readCluster(): Promise<Cluster> {
    const cluster = await this.readKinds();
    const earlierUid = this.clusterUid;
    this.clusterUid = clusterUidOf({ cluster });
    if (earlierUid === undefined || earlierUid === this.clusterUid) return cluster;
    for (const reader of this.allReaders) reader.forget();
    return this.readKinds();
  }

  private async readKinds(): Promise<Cluster> {
    this.convertedCount = 0;
    const reads: Promise<readonly [Kind, readonly object[]]>[] = [
      ...this.kindReaders.map(async ([kind, reader]) => [kind, await reader.read()] as const),
      asEntry('Lease', this.leaderLease()),
    ];
    if (this.settings.expanders.includes('priority')) reads.push(asEntry('ConfigMap', this.readPriorities()));
    // A read left running would be frozen with the container, and resume in another invocation.
    await Promise.allSettled([...reads, this.readServerVersion()]);
    const objects: ConvertedByKind = Object.fromEntries(await Promise.all(reads));
    const devices = this.settings.enableDynamicResourceAllocation ? await this.deviceReader.read(objects) : {};
    return {
      ...assembleCluster({ ...objects, ...devices.objects }, this.server.minorVersion),
      ...(this.priorities.error !== undefined && { priorityError: this.priorities.error }),
      ...(devices.error !== undefined && { deviceError: devices.error }),
    };
  }

  /** Asked only as often as the kinds are listed anew. If it fails, the kubelets' versions have to do. */
  private async readServerVersion(): Promise<void> {
    const askedAtMs = this.clock.nowMs();
    if (askedAtMs - this.server.askedAtMs < this.limits.maxAgeMs) return;
    this.server = { ...this.server, askedAtMs };
    this.deviceReader.rediscover();
    const { body } = await this.api.send({ method: 'GET', path: '/version' });
    this.server = { minorVersion: minorVersionOf((body as { gitVersion?: unknown }).gitVersion), askedAtMs };
  }

  /** Growth does not have to wait for the priorities, so a failure gives the last ones read. */
  private async readPriorities(): Promise<ConfigMap | undefined> {
    try {
      this.priorities = { configMap: await this.get('ConfigMap', PRIORITY_CONFIG_MAP, this.settings.namespace) };
    } catch (error) {
      this.priorities.error = failureOf(`Reading the ConfigMap ${PRIORITY_CONFIG_MAP}`, error);
    }
    return this.priorities.configMap;
  }

  leaderLease(): Promise<Lease | undefined> {
    return this.get('Lease', this.settings.leaderLeaseName, this.settings.namespace);
  }

  async get<K extends Kind>(kind: K, name: string, namespace?: string): Promise<Converted[K] | undefined> {
    const object = await this.api.get(objectPath(kind, name, namespace));
    return object && KINDS[kind].convert(object);
  }

  async list<K extends Kind>(kind: K, collection: Collection = collectionOf(kind)): Promise<Converted[K][]> {
    return (await this.api.list(collection, KINDS[kind].convert)).items;
  }
}

async function asEntry(kind: Kind, read: Promise<object | undefined>): Promise<[Kind, object[]]> {
  const object = await read;
  return [kind, object ? [object] : []];
}
