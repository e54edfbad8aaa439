import type { Settings } from '../config/settings.js';
import { failureOf } from '../errors.js';
import type { Cluster, ConfigMap, Lease } from '../model/cluster.js';
import { PRIORITY_CONFIG_MAP } from '../model/well-known.js';
import { clusterUidOf } from '../policy/stand-down.js';
import type { Clock } from '../ports/services.js';
import type { ApiClient, Collection, Versioned } from './api-client.js';
import { collectionOf, LISTED_KINDS, objectPath } from './collections.js';
import { assembleCluster } from './convert/assemble-cluster.js';
import { KINDS, type Converted, type Kind } from './convert/kinds.js';
import { DEFAULT_READING_LIMITS, KindReader, type ReadingLimits } from './kind-reader.js';

const PROGRESS_STEP = 1000;

export type ClusterSettings = Pick<Settings, 'namespace' | 'leaderLeaseName' | 'expanders'>;

export interface ReadingOptions {
  /** Called each time `readCluster` has converted another thousand objects. */
  readonly onProgress?: (objectCount: number) => void;
  readonly reading?: Partial<ReadingLimits>;
}

/** Reads objects and converts them to the model. Only `readCluster` uses a cache. */
export class ClusterReader {
  private readonly kindReaders: readonly (readonly [Kind, KindReader<Converted[Kind]>])[];
  private priorities: { configMap?: ConfigMap; error?: string } = {};
  private convertedCount = 0;
  /** Of the cluster that the caches hold. */
  private clusterUid: string | undefined;

  constructor(
    private readonly api: ApiClient,
    private readonly settings: ClusterSettings,
    clock: Clock,
    { onProgress, reading }: ReadingOptions,
  ) {
    const limits = { ...DEFAULT_READING_LIMITS, ...reading };
    this.kindReaders = LISTED_KINDS.map((kind) => {
      const convert = (object: Versioned): Converted[Kind] => {
        if (++this.convertedCount % PROGRESS_STEP === 0) onProgress?.(this.convertedCount);
        return KINDS[kind].convert(object);
      };
      return [kind, new KindReader(api, collectionOf(kind), convert, clock, limits)];
    });
  }

  /** When the endpoint leads to another cluster, a watch would add that one's changes to the old one's objects. */
  async readCluster(): Promise<Cluster> {
    const cluster = await this.readKinds();
    const earlierUid = this.clusterUid;
    this.clusterUid = clusterUidOf({ cluster });
    if (earlierUid === undefined || earlierUid === this.clusterUid) return cluster;
    for (const [, reader] of this.kindReaders) reader.forget();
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
    await Promise.allSettled(reads);
    const cluster = assembleCluster(Object.fromEntries(await Promise.all(reads)));
    return this.priorities.error === undefined ? cluster : { ...cluster, priorityError: this.priorities.error };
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
