import type { AwsClients } from '../../lambda/aws/clients.js';
import type { AwsDocuments } from '../../lambda/aws/convert/aws-documents.js';
import {
  InstanceTypeCache,
  instanceTypeSource,
  listPriceSource,
  spotPriceSource,
} from '../../lambda/aws/reading/instance-type-cache.js';
import type { Group } from '../../lambda/model/group.js';
import type { Clock } from '../../lambda/ports/services.js';
import { mayBeCopied, relatedTypeNames } from '../savings/instance-types.js';
import type { Terminal } from '../terminal/terminal.js';

/** Describes and prices the relatives of the groups' instance types. A read that fails is noted, and left out. */
export async function readCatalog(
  terminal: Terminal,
  { clients, clock }: { readonly clients: AwsClients; readonly clock: Clock },
  groups: readonly Group[],
): Promise<AwsDocuments> {
  const models = groups.filter(mayBeCopied);
  const read = async <Entry>(cache: InstanceTypeCache<Entry>, ofGroups: typeof models): Promise<Entry[]> => {
    const names = relatedTypeNames(ofGroups);
    const entries = await cache.read(names, Infinity);
    const error = cache.errorFor(names);
    if (error !== undefined) terminal.note(`Some instance types are not tried. ${error}`);
    return entries;
  };
  const spot = models.filter(({ launch }) => launch.isSpot);
  const onDemand = models.filter(({ launch }) => !launch.isSpot);
  const [InstanceTypes, PriceList, SpotPriceHistory] = await Promise.all([
    read(new InstanceTypeCache(clock, instanceTypeSource(clients)), models),
    read(new InstanceTypeCache(clock, listPriceSource(clients)), onDemand),
    read(new InstanceTypeCache(clock, spotPriceSource(clients, clock)), spot),
  ]);
  return { InstanceTypes, PriceList, SpotPriceHistory };
}
