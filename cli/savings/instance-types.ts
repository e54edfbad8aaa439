import type { AwsDocuments } from '../../lambda/aws/convert/aws-documents.js';
import { instanceTypeOf, isDescribed } from '../../lambda/aws/convert/instance-types.js';
import { PriceIndex } from '../../lambda/aws/convert/prices.js';
import { filterEntries } from '../../lambda/model/collections.js';
import type { Group, InstanceType, LaunchSettings } from '../../lambda/model/group.js';
import { NODE_GROUP_LABEL, PRICE_TAG } from '../../lambda/model/well-known.js';
import type { Change } from './change.js';
import type { SteadyState } from './steady-state.js';

type Launching = Group & { readonly launch: LaunchSettings };

const SIZES = ['large', 'xlarge', '2xlarge', '4xlarge', '8xlarge'];
/** What the tags say of a group's own type is not true of another. */
const TAG_OF_TYPE = /node-template\/(resources\/(cpu|memory|pods)|label\/.*instance-type)$/;

function isPlain({ accelerators }: InstanceType): boolean {
  return Object.keys(accelerators).length === 0;
}

function isBurstable({ name }: InstanceType): boolean {
  return /^t\d/.test(name);
}

/** A price tag cannot be compared with a list price, and the prices that are read are those of Linux. */
export function mayBeCopied(group: Group): group is Launching {
  const { launch, tags, dollarsPerHourByType } = group;
  return (
    launch !== undefined &&
    !launch.isWindows &&
    !(PRICE_TAG in tags) &&
    launch.options.every(({ type }) => isPlain(type) && type.name in dollarsPerHourByType)
  );
}

/** The types to ask AWS about: the usual sizes of each family in use, and of its compute, general and memory siblings. */
export function relatedTypeNames(groups: readonly Launching[]): string[] {
  const families = groups
    .flatMap(({ launch }) => launch.options.map(({ type }) => type.name.replace(/\..*/, '')))
    .flatMap((family) => (/^[cmr]\d/.test(family) ? ['c', 'm', 'r'].map((kind) => kind + family.slice(1)) : family));
  return [...new Set(families)].flatMap((family) => SIZES.map((size) => `${family}.${size}`));
}

/** Images are built for one architecture, and a burstable type does not sustain the CPU that it offers. */
function mayStandIn(type: InstanceType, { launch }: Launching): boolean {
  return launch.options.every(
    ({ type: own }) => own.architecture === type.architecture && isBurstable(own) === isBurstable(type),
  );
}

function nameOfCopy(group: Group, type: InstanceType): string {
  return `${type.name} like ${group.name}`;
}

/** An empty group with the same zones, labels and taints. Undefined when the type has no price there. */
function copyOf(group: Launching, type: InstanceType, prices: PriceIndex): Group | undefined {
  const { launch, zones, managed } = group;
  const dollarsPerHour = launch.isSpot ? prices.spotPrice(type.name, zones) : prices.listPrice(type.name, zones);
  if (dollarsPerHour === undefined || !mayStandIn(type, group)) return undefined;
  const name = nameOfCopy(group, type);
  const isOfType = (key: string): boolean => TAG_OF_TYPE.test(key);
  return {
    name,
    minSize: 0,
    maxSize: group.maxSize,
    desiredCapacity: 0,
    zones,
    zoneIds: group.zoneIds,
    tags: filterEntries(group.tags, (key) => !isOfType(key)),
    suspendedProcesses: [],
    hasWarmPool: false,
    instances: [],
    activities: [],
    launch: { ...launch, key: name, options: [{ type, weight: 1 }] },
    // A pod that selects its node group by name cannot move to another.
    managed: managed && {
      ...managed,
      name,
      labels: { ...managed.labels, [NODE_GROUP_LABEL]: name },
      tags: filterEntries(managed.tags, (key) => !isOfType(key)),
    },
    dollarsPerHourByType: { [type.name]: dollarsPerHour },
  };
}

/** The copies start with what the planner has learned from the nodes of their models. */
function withCopies(state: SteadyState, copies: readonly { model: Group; copy: Group }[]): SteadyState {
  const { snapshot, memory } = state;
  const learned = copies.flatMap(({ model, copy }) => {
    const { firstSeenAtMs = state.nowMs, template, declarations } = memory.groups[model.name] ?? {};
    return [[copy.name, { firstSeenAtMs, desiredCapacity: 0, template, declarations }] as const];
  });
  return {
    ...state,
    snapshot: { ...snapshot, groups: [...snapshot.groups, ...copies.map(({ copy }) => copy)] },
    memory: { ...memory, groups: { ...memory.groups, ...Object.fromEntries(learned) } },
  };
}

/** A change for each type that the documents describe and price: a group of it beside each group in use that lacks it. */
export function instanceTypeChanges({ snapshot: { groups } }: SteadyState, catalog: AwsDocuments): Change[] {
  const prices = new PriceIndex(catalog);
  const models = groups.filter(mayBeCopied).filter(({ desiredCapacity }) => desiredCapacity > 0);
  const described = (catalog.InstanceTypes ?? []).filter(isDescribed).map(instanceTypeOf).filter(isPlain);
  return [...new Map(described.map((type) => [type.name, type])).values()].flatMap((type): Change | [] => {
    const offering = groups.filter(({ launch }) => launch?.options.every((option) => option.type.name === type.name));
    const isOffered = ({ zones, launch }: Launching): boolean =>
      offering.some(
        (other) => other.launch?.isSpot === launch.isSpot && other.zones.some((zone) => zones.includes(zone)),
      );
    const copies = models.flatMap((model) => {
      const copy = isOffered(model) ? undefined : copyOf(model, type, prices);
      return copy ? { model, copy } : [];
    });
    if (copies.length === 0) return [];
    return {
      kind: 'instance-type',
      subject: type.name,
      remedy: `Add a group of ${type.name} with a minimum of 0, and the zones, labels and taints of the group that it is like.`,
      risk: 'Pods move to it, and may run at another speed. The larger a node, the more fails with it. Check that your zones offer it.',
      apply: (state) => withCopies(state, copies),
      savesBySwaps: true,
    };
  });
}
