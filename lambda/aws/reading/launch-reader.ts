import type { AutoScalingGroup, Instance, LaunchTemplateSpecification } from '@aws-sdk/client-auto-scaling';
import type { ArchitectureType, LaunchTemplateVersion } from '@aws-sdk/client-ec2';
import { HOUR_MS, MINUTE_MS } from '../../model/time.js';
import type { Clock } from '../../ports/services.js';
import type { AwsClients } from '../clients.js';
import { mergeAwsDocuments, type AwsDocuments } from '../convert/aws-documents.js';
import { isSameTemplate, launchSourcesOf, versionNameOf, versionNumberOf } from '../convert/launch-sources.js';
import type { LaunchSource } from '../convert/launch-sources.js';
import { Cache } from './cache.js';
import { describeConfiguration, describeImage, describeTemplateVersion, matchInstanceTypes } from './launch-calls.js';

/** The aliases `$Latest` and `$Default` can change. Numbered versions, configurations and images cannot be edited. */
const ALIAS_MAX_AGE_MS = 5 * MINUTE_MS;
const IMMUTABLE_MAX_AGE_MS = 6 * HOUR_MS;

interface CachedVersion {
  readonly version: LaunchTemplateVersion | undefined;
  /** The number of the group listing after which this version was read. */
  readonly listing: number;
}

/** Reads groups' launch templates, launch configurations and images. */
export class LaunchReader {
  private readonly versions: Cache<CachedVersion>;
  private readonly documents: Cache<AwsDocuments>;
  private readonly matches: Cache<string[]>;
  private listing = 0;
  private firstListingById = new Map<string | undefined, number>();
  private retryAfterMs = 0;

  constructor(
    private readonly clients: AwsClients,
    clock: Clock,
  ) {
    this.versions = new Cache(clock);
    this.documents = new Cache(clock);
    this.matches = new Cache(clock);
  }

  /** Call with every new listing, before `read`. */
  begin(groups: readonly AutoScalingGroup[], retryAfterMs: number): void {
    this.listing += 1;
    this.retryAfterMs = retryAfterMs;
    const ids = groups.flatMap((group) => group.Instances ?? []).map((instance) => instance.InstanceId);
    this.firstListingById = new Map(ids.map((id) => [id, this.firstListingById.get(id) ?? this.listing]));
  }

  async read(group: AutoScalingGroup): Promise<AwsDocuments> {
    const parts: AwsDocuments[] = [];
    for (const source of launchSourcesOf(group, {})) parts.push(await this.readSource(source, group.Instances ?? []));
    const sources = launchSourcesOf(group, mergeAwsDocuments(parts));
    for (const [index, source] of sources.entries()) {
      const image = await this.readImage(source);
      parts.push(image, await this.readMatches(group, index, source, image));
    }
    return mergeAwsDocuments(parts);
  }

  private async readSource(source: LaunchSource, instances: readonly Instance[]): Promise<AwsDocuments> {
    const { template, configurationName: name } = source;
    if (name)
      return this.readImmutable(this.documents, `configuration ${name}`, () =>
        describeConfiguration(this.clients, name),
      );
    const version = template && (await this.readVersion(template, instances));
    return { LaunchTemplateVersions: version && [version] };
  }

  /** Reads a cached alias again early if a new instance has another version, because the alias may have changed. */
  private async readVersion(
    template: LaunchTemplateSpecification,
    instances: readonly Instance[],
  ): Promise<LaunchTemplateVersion | undefined> {
    const key = `${template.LaunchTemplateId ?? template.LaunchTemplateName ?? ''} ${versionNameOf(template)}`;
    const { listing, retryAfterMs } = this;
    const load = async (): Promise<CachedVersion> => ({
      version: await describeTemplateVersion(this.clients, template),
      listing,
    });
    if (versionNumberOf(template) !== undefined) return (await this.readImmutable(this.versions, key, load)).version;

    const cached = await this.versions.get(key, { maxAgeMs: ALIAS_MAX_AGE_MS, retryAfterMs }, load);
    const mayBeStale = instances.some(
      ({ InstanceId, LaunchTemplate: used }) =>
        used &&
        (this.firstListingById.get(InstanceId) ?? listing) > cached.listing &&
        isSameTemplate(used, template) !== false &&
        versionNumberOf(used) !== cached.version?.VersionNumber,
    );
    return (mayBeStale ? await this.versions.reload(key, load) : cached).version;
  }

  /** An image named through Systems Manager is skipped. */
  private async readImage({ imageId }: LaunchSource): Promise<AwsDocuments> {
    if (!imageId?.startsWith('ami-')) return {};
    return this.readImmutable(this.documents, imageId, () => describeImage(this.clients, imageId));
  }

  private async readMatches(
    { AutoScalingGroupName = '' }: AutoScalingGroup,
    Index: number,
    { requirements, imageId = '' }: LaunchSource,
    { Images }: AwsDocuments,
  ): Promise<AwsDocuments> {
    if (!requirements) return {};
    // The public parameters that name images have the architecture in their path.
    const architecture: ArchitectureType =
      Images?.[0]?.Architecture ?? (imageId.includes('arm64') ? 'arm64' : 'x86_64');
    const Names = await this.readImmutable(this.matches, JSON.stringify([architecture, requirements]), () =>
      matchInstanceTypes(this.clients, requirements, architecture),
    );
    return { MatchedInstanceTypes: [{ AutoScalingGroupName, Index, Names }] };
  }

  private readImmutable<Value>(cache: Cache<Value>, key: string, load: () => Promise<Value>): Promise<Value> {
    return cache.get(key, { maxAgeMs: IMMUTABLE_MAX_AGE_MS, retryAfterMs: this.retryAfterMs }, load);
  }
}
