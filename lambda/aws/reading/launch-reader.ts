import type { AutoScalingGroup, Instance, LaunchTemplateSpecification } from '@aws-sdk/client-auto-scaling';
import type { ArchitectureType, LaunchTemplateVersion } from '@aws-sdk/client-ec2';
import { HOUR_MS, MINUTE_MS } from '../../model/time.js';
import type { Clock } from '../../ports/services.js';
import type { AwsClients } from '../clients.js';
import { mergeAwsDocuments, type AwsDocuments } from '../convert/aws-documents.js';
import { isSameTemplate, launchSourcesOf, versionNameOf, versionNumberOf } from '../convert/launch-sources.js';
import type { LaunchSource } from '../convert/launch-sources.js';
import { Cache, type GroupRead } from './cache.js';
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
  private readonly configurations: Cache<AwsDocuments>;
  private readonly images: Cache<AwsDocuments>;
  private readonly matches: Cache<string[]>;
  private listing = 0;
  private firstListingById = new Map<string | undefined, number>();

  constructor(
    private readonly clients: AwsClients,
    clock: Clock,
  ) {
    this.versions = new Cache(clock, 'DescribeLaunchTemplateVersions');
    this.configurations = new Cache(clock, 'DescribeLaunchConfigurations');
    this.images = new Cache(clock, 'DescribeImages');
    this.matches = new Cache(clock, 'GetInstanceTypesFromInstanceRequirements');
  }

  /** Call with every new listing, before `read`. */
  begin(groups: readonly AutoScalingGroup[]): void {
    this.listing += 1;
    const ids = groups.flatMap((group) => group.Instances ?? []).map((instance) => instance.InstanceId);
    this.firstListingById = new Map(ids.map((id) => [id, this.firstListingById.get(id) ?? this.listing]));
  }

  /** An entry is undefined where a read that says what the group launches has never succeeded. */
  async read(group: AutoScalingGroup, read: GroupRead): Promise<(AwsDocuments | undefined)[]> {
    const parts: (AwsDocuments | undefined)[] = [];
    for (const source of launchSourcesOf(group, {})) {
      parts.push(await this.readSource(source, group.Instances ?? [], read));
    }
    const sources = launchSourcesOf(group, mergeAwsDocuments(parts.filter((part) => part !== undefined)));
    for (const [index, source] of sources.entries()) {
      const image = await this.readImage(source, read);
      // Without the image only the size of the disk is unknown, unless it decides which types meet the requirements.
      parts.push(image ?? {});
      if (source.requirements) parts.push(image && (await this.readMatches(group, index, source, image, read)));
    }
    return parts;
  }

  private async readSource(
    { template, configurationName: name }: LaunchSource,
    instances: readonly Instance[],
    read: GroupRead,
  ): Promise<AwsDocuments | undefined> {
    if (name)
      return this.configurations.get(name, IMMUTABLE_MAX_AGE_MS, read, () => describeConfiguration(this.clients, name));
    if (!template) return {};
    const cached = await this.readVersion(template, instances, read);
    return cached && { LaunchTemplateVersions: cached.version && [cached.version] };
  }

  /** Reads a cached alias again early if a new instance has another version, because the alias may have changed. */
  private async readVersion(
    template: LaunchTemplateSpecification,
    instances: readonly Instance[],
    read: GroupRead,
  ): Promise<CachedVersion | undefined> {
    const key = `${template.LaunchTemplateId ?? template.LaunchTemplateName ?? ''} ${versionNameOf(template)}`;
    const { listing } = this;
    const load = async (): Promise<CachedVersion> => ({
      version: await describeTemplateVersion(this.clients, template),
      listing,
    });
    if (versionNumberOf(template) !== undefined) return this.versions.get(key, IMMUTABLE_MAX_AGE_MS, read, load);

    const cached = await this.versions.get(key, ALIAS_MAX_AGE_MS, read, load);
    if (!cached) return undefined;
    const mayBeStale = instances.some(
      ({ InstanceId, LaunchTemplate: used }) =>
        used &&
        (this.firstListingById.get(InstanceId) ?? listing) > cached.listing &&
        isSameTemplate(used, template) !== false &&
        versionNumberOf(used) !== cached.version?.VersionNumber,
    );
    return mayBeStale ? this.versions.get(key, 0, read, load) : cached;
  }

  /** An image named through Systems Manager is skipped. */
  private async readImage({ imageId }: LaunchSource, read: GroupRead): Promise<AwsDocuments | undefined> {
    if (!imageId?.startsWith('ami-')) return {};
    return this.images.get(imageId, IMMUTABLE_MAX_AGE_MS, read, () => describeImage(this.clients, imageId));
  }

  private async readMatches(
    { AutoScalingGroupName = '' }: AutoScalingGroup,
    Index: number,
    { requirements = {}, imageId = '' }: LaunchSource,
    { Images }: AwsDocuments,
    read: GroupRead,
  ): Promise<AwsDocuments | undefined> {
    // The public parameters that name images have the architecture in their path.
    const architecture: ArchitectureType =
      Images?.[0]?.Architecture ?? (imageId.includes('arm64') ? 'arm64' : 'x86_64');
    const Names = await this.matches.get(JSON.stringify([architecture, requirements]), IMMUTABLE_MAX_AGE_MS, read, () =>
      matchInstanceTypes(this.clients, requirements, architecture),
    );
    return Names && { MatchedInstanceTypes: [{ AutoScalingGroupName, Index, Names }] };
  }
}
