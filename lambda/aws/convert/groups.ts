import type { AutoScalingGroup } from '@aws-sdk/client-auto-scaling';
import type { InstanceTypeInfo } from '@aws-sdk/client-ec2';
import type { Group } from '../../model/group.js';
import { activitiesFrom, rolloutOf } from './activities.js';
import type { AwsDocuments } from './aws-documents.js';
import { discoveredAmong, type DiscoverySettings } from './discovery.js';
import { groupStateOf } from './group-state.js';
import { instanceTypeOf, isDescribed } from './instance-types.js';
import { isOutdated, launchSourcesOf } from './launch-sources.js';
import { launchesSpot, launchOf, missingTypes } from './launch.js';
import { findNodegroup, managedGroupOf } from './managed.js';
import { PriceIndex } from './prices.js';
import { isOnDemandByIdFrom } from './purchase-options.js';
import { typeNamesToWeigh } from './weights.js';

interface Lookups {
  readonly documents: AwsDocuments;
  readonly typesByName: ReadonlyMap<string, InstanceTypeInfo>;
  readonly prices: PriceIndex;
  readonly isOnDemandById: ReadonlyMap<string, boolean>;
}

function ofGroup<Entry extends { AutoScalingGroupName?: string }>(
  entries: readonly Entry[] | undefined,
  name: string,
): Entry[] {
  return (entries ?? []).filter((entry) => entry.AutoScalingGroupName === name);
}

function pricesOf(typeNames: readonly string[], priceOf: (name: string) => number | undefined): Record<string, number> {
  const prices: Record<string, number> = {};
  for (const name of new Set(typeNames)) {
    const dollars = priceOf(name);
    if (dollars !== undefined) prices[name] = dollars;
  }
  return prices;
}

/** AWS promises no common order for a group's two lists of zones, so they pair up only when there is one. */
function zoneIdsOf({
  AvailabilityZones = [],
  AvailabilityZoneIds = [],
  Instances = [],
}: AutoScalingGroup): Group['zoneIds'] {
  const pairs = Instances.map((instance) => [instance.AvailabilityZone, instance.AvailabilityZoneId] as const);
  if (AvailabilityZones.length === 1) pairs.push([AvailabilityZones[0], AvailabilityZoneIds[0]]);
  const known = pairs.flatMap(([name, id]) => (name && id ? [[name, id] as const] : []));
  return known.length > 0 ? Object.fromEntries(known) : undefined;
}

function unweighed(group: AutoScalingGroup, typesByName: Lookups['typesByName']): string {
  const names = new Set(typeNamesToWeigh(group).filter((name) => !typesByName.has(name)));
  return `Its capacity cannot be counted, since ${missingTypes([...names])}`;
}

function groupOf(group: AutoScalingGroup, { documents, typesByName, prices, isOnDemandById }: Lookups): Group {
  const sources = launchSourcesOf(group, documents);
  const state = groupStateOf(group, {
    types: documents.InstanceTypes ?? [],
    isOutdated: (instance) => isOutdated(instance, sources),
    isOnDemandById,
  });
  const nodegroup = findNodegroup(documents.nodegroup ?? [], state.name, state.tags);
  const context = { group, sources, nodegroup, documents, typesByName };
  const { launch, missing } = launchOf(context);
  const typeNames = [
    ...(launch?.options.map((option) => option.type.name) ?? []),
    ...state.instances.map((instance) => instance.typeName),
  ];
  const formerTypes = [...new Set(typeNames)]
    .filter((name) => !launch?.options.some(({ type }) => type.name === name))
    .flatMap((name) => typesByName.get(name) ?? [])
    .map(instanceTypeOf);
  const isSpot = launchesSpot(context);
  const listPrices = pricesOf(typeNames, (name) => prices.listPrice(name, state.zones));
  return {
    ...state,
    launch,
    missing,
    formerTypes: formerTypes.length > 0 ? formerTypes : undefined,
    ...(state.hasUnknownWeights && { readError: unweighed(group, typesByName) }),
    zoneIds: zoneIdsOf(group),
    managed: managedGroupOf(state.tags, nodegroup),
    activities: activitiesFrom(ofGroup(documents.Activities, state.name)),
    rollout: rolloutOf(ofGroup(documents.InstanceRefreshes, state.name), nodegroup),
    dollarsPerHourByType: isSpot ? pricesOf(typeNames, (name) => prices.spotPrice(name, state.zones)) : listPrices,
    ...(isSpot && {
      spotGroupPrices: {
        spot: pricesOf(typeNames, (name) => prices.highestSpotPrice(name, state.zones)),
        onDemand: state.onDemandBaseUnits === undefined ? {} : listPrices,
      },
    }),
  };
}

/** The groups that discovery selects, sorted by name. */
export function groupsFrom(documents: AwsDocuments, settings: DiscoverySettings): Group[] {
  const types = (documents.InstanceTypes ?? []).filter(isDescribed);
  const lookups = {
    documents,
    typesByName: new Map(types.map((type) => [type.InstanceType ?? '', type])),
    prices: new PriceIndex(documents),
    isOnDemandById: isOnDemandByIdFrom(documents),
  };
  return discoveredAmong(documents.AutoScalingGroups ?? [], settings).map((group) => groupOf(group, lookups));
}
