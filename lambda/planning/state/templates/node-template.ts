import { filterEntries } from '../../../model/collections.js';
import { typesOf, type Group, type LaunchSettings } from '../../../model/group.js';
import type { DeviceTables } from '../../../model/memory.js';
import { CSI_FEATURE_PREFIX, csiFeature } from '../../../model/node.js';
import { amountOf, hugePageBytes, type Resources } from '../../../model/resources.js';
import { EBS_DRIVER } from '../../../model/storage.js';
import { OS_LABEL, ZONE_ID_LABEL } from '../../../model/well-known.js';
import { isAccelerator } from '../../../model/accelerators.js';
import type { TemplateInput } from './cluster-evidence.js';
import { isNamed, without } from './declarations.js';
import { bestDevices, bestFacts, sourceOf, type Evidence, type NodeFacts } from './evidence.js';
import {
  AT_BEST,
  CAUTIOUS,
  isSmallest,
  modelledAmounts,
  modelledLabels,
  setUpOf,
  smallestOption,
  typeLabels,
} from './modelled-node.js';
import { isMeasured, keepingAmounts } from './observation.js';
import type { DeviceEvidence } from './own-devices.js';
import type { OwnEvidence } from './own-nodes.js';
import { ANY_ZONE_ID } from './zone-labels.js';

/** A group's next node, before it has a zone, a name or its DaemonSet pods. */
export interface NodeTemplate extends NodeFacts {
  readonly typeName: string;
  readonly staticPodRequests: readonly Resources[];
  readonly devices: DeviceTables;
  /** Only of a best case. */
  readonly unseenAccelerators?: Resources;
  /** Best first. */
  readonly evidence: readonly Evidence[];
}

export interface NodeTemplateSources {
  readonly group: Group;
  readonly declared: readonly Evidence[];
  readonly own: OwnEvidence | undefined;
  readonly devices: DeviceEvidence;
  readonly input: TemplateInput;
}

function groupEvidence({ group, declared, own }: NodeTemplateSources, typeName: string): Evidence[] {
  const type = typesOf(group).find(({ name }) => name === typeName);
  const launched: Evidence[] = type ? [{ source: 'launch-settings', labels: typeLabels(type) }] : [];
  if (!own) return [...declared, ...launched];
  const { learned, isLive, disproved } = own;
  const { labels, taints, capacity, allocatable, attachLimits, features } = learned;
  const source = isLive ? 'nodes' : 'memory';
  const amounts: Evidence = { source, capacity, allocatable, attachLimits };
  // Only a tag can correct what is remembered of other launch settings, since no node may come to do it.
  const beatsTags = isMeasured(learned) && (isLive || learned.launchKey === group.launch?.key);
  return [
    ...(beatsTags ? [amounts] : []),
    ...declared.map((evidence) => without(evidence, disproved)),
    ...launched,
    { ...amounts, labels, taints, features },
  ];
}

/** What the cluster and the instance type add to what is known of the group. */
function generalEvidence(
  { group, own, devices, input }: NodeTemplateSources,
  launch: LaunchSettings,
  typeName: string,
  known: NodeFacts,
  assumed: typeof CAUTIOUS,
): Evidence[] {
  const { elsewhere, settings } = input;
  const operatingSystem = known.labels[OS_LABEL] ?? 'linux';
  const setUp = { ...setUpOf(group, settings), ...elsewhere.cni, isWindows: operatingSystem === 'windows' };
  // What settled nodes lack, the next will lack too. A plugin or a driver that offers devices has chosen their names.
  const isComplete = own !== undefined && !own.learned.isPartial;
  const hasAccelerators =
    Object.keys(own?.learned.allocatable ?? {}).some(isAccelerator) || devices.hasAcceleratorDriver;
  const isOpen = (name: string): boolean => !isComplete && !(hasAccelerators && isAccelerator(name));
  const {
    capacity = {},
    allocatable = {},
    attachLimits,
  } = isSmallest(launch, typeName) ? elsewhere.ofType(typeName, setUp) : {};
  const hasZoneIds = group.zones.some((zone) => elsewhere.zoneIds.has(zone));
  return [
    {
      source: 'cluster',
      labels: filterEntries({ [ZONE_ID_LABEL]: ANY_ZONE_ID }, () => hasZoneIds && !isComplete),
      attachLimits,
      ...keepingAmounts({ capacity, allocatable }, isOpen),
    },
    {
      source: 'guess',
      labels: isComplete ? {} : modelledLabels(group, operatingSystem),
      features: isComplete && own.learned.features ? [] : [csiFeature(EBS_DRIVER)],
      ...keepingAmounts(modelledAmounts(launch, setUp, assumed), isOpen),
    },
  ];
}

/** The kubelet takes huge pages out of allocatable memory. A tag for memory may or may not allow for them. */
function memoryBesideHugePages(evidence: readonly Evidence[], { allocatable }: NodeFacts): number {
  const [measured] = evidence.filter(
    ({ source, allocatable: amounts = {} }) => source !== 'tag' && source !== 'node-group' && 'memory' in amounts,
  );
  const memory = amountOf(allocatable, 'memory');
  const addedBytes = hugePageBytes(allocatable) - hugePageBytes(measured?.allocatable ?? {});
  if (!measured?.allocatable || addedBytes <= 0) return memory;
  return Math.max(0, Math.min(memory, amountOf(measured.allocatable, 'memory') - addedBytes));
}

/** Undefined when nothing says how large the node is. */
function assemble(sources: NodeTemplateSources, assumed: typeof CAUTIOUS): NodeTemplate | undefined {
  const { group, own } = sources;
  const { launch } = group;
  const typeName = own?.learned.typeName ?? (launch && smallestOption(launch).type.name);
  if (typeName === undefined || (!launch && own && !isMeasured(own.learned))) return undefined;
  const ofGroup = groupEvidence(sources, typeName);
  const evidence = [
    ...ofGroup,
    ...(launch ? generalEvidence(sources, launch, typeName, bestFacts(ofGroup), assumed) : []),
    ...sources.devices.evidence,
  ];
  const facts = bestFacts(evidence);
  // A tag may name the resource that the devices back, which would count each of them twice.
  const isListed = (name: string): boolean =>
    !sources.devices.hasAcceleratorDriver ||
    !sources.input.claimCatalog.classes.byResource.has(name) ||
    amountOf(own?.learned.allocatable ?? {}, name) > 0;
  return {
    ...facts,
    allocatable: { ...filterEntries(facts.allocatable, isListed), memory: memoryBesideHugePages(evidence, facts) },
    typeName,
    staticPodRequests: own?.learned.staticPodRequests ?? [],
    devices: bestDevices(evidence),
    evidence,
  };
}

export function nodeTemplateOf(sources: NodeTemplateSources): NodeTemplate | undefined {
  return assemble(sources, CAUTIOUS);
}

export function hasDoubts({ doubted, unsure }: OwnEvidence): boolean {
  return doubted.length + unsure.length > 0;
}

/** A kubelet declares its features as it registers. A CSI driver comes later, and may be installed at any time. */
export function unseenFeatures({ group, own, input }: NodeTemplateSources, { features }: NodeTemplate): string[] {
  const areDeclared = own?.learned.features !== undefined && own.learned.launchKey === (group.launch?.key ?? '');
  const areDriversSeen =
    own !== undefined && own.sampleNodes.some(({ isYoung, isReady }) => isReady && !isYoung) && areDeclared;
  return input
    .wantedFeatures()
    .filter(
      (name) => !features.includes(name) && !(name.startsWith(CSI_FEATURE_PREFIX) ? areDriversSeen : areDeclared),
    );
}

/** The node as it would be if every guess and doubt came out in a pod's favour. Undefined when there is none. */
export function bestCaseOf(sources: NodeTemplateSources, expected: NodeTemplate): NodeTemplate | undefined {
  const { unseenAccelerators } = sources.devices;
  const unseen = unseenFeatures(sources, expected);
  const best = withBestMarksAndAmounts(sources, expected);
  if (!unseenAccelerators && unseen.length === 0) return best;
  return { ...(best ?? expected), features: [...expected.features, ...unseen], unseenAccelerators };
}

function withBestMarksAndAmounts(sources: NodeTemplateSources, { evidence }: NodeTemplate): NodeTemplate | undefined {
  const { declared, own } = sources;
  const isGuessed = ['memory', 'ephemeral-storage'].some((name) => sourceOf(evidence, 'allocatable', name) === 'guess');
  if (!own || !hasDoubts(own)) return isGuessed ? assemble(sources, AT_BEST) : undefined;
  const { learned, disproved, doubted, unsure } = own;
  const atBest = {
    declared: declared.map((each) => without(each, doubted)),
    own: { ...own, learned: without(learned, unsure), disproved: disproved.filter((each) => !isNamed(unsure, each)) },
  };
  return assemble({ ...sources, ...atBest }, AT_BEST);
}
