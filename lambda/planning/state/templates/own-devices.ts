import { speaksOfAccelerators, mayMeanAccelerators } from '../../../model/accelerators.js';
import { filterEntries } from '../../../model/collections.js';
import { isLaunchUnread, typesOf, type Group } from '../../../model/group.js';
import type { DeviceTables, LearnedDevices } from '../../../model/memory.js';
import type { Resources } from '../../../model/resources.js';
import { HOUR_MS } from '../../../model/time.js';
import { hasRunAgents, type ManagedNode } from '../nodes.js';
import type { TemplateInput } from './cluster-evidence.js';
import { agreedDevices, resized } from './device-tables.js';
import type { Evidence } from './evidence.js';
import { isDueForRetry } from './findings.js';
import { acceleratorCountOf, isSmallest, launchedType, smallestOption } from './modelled-node.js';
import { smallestOf } from './observation.js';
import type { SortedNodes } from './own-nodes.js';

/** The table's item holds 25 groups in 400 KB. A group with more to remember is probed again at zero. */
const MAX_REMEMBERED_LENGTH = 10_000;
/** Drivers are installed and upgraded while a group is at zero, with no change to its launch settings. */
const LONGEST_TRUST_MS = 24 * HOUR_MS;

/** What is known of the DRA devices of a group's next node. */
export interface DeviceEvidence {
  /** Best first. */
  readonly evidence: readonly Evidence[];
  /** Nodes of these launch settings have published their accelerators, so no plugin is expected to offer them. */
  readonly hasAcceleratorDriver: boolean;
  /** The type's accelerators, where only a new node can show as what devices they come. */
  readonly unseenAccelerators: Resources | undefined;
  readonly memory: LearnedDevices | undefined;
}

function hasAcceleratorDevices(tables: DeviceTables = {}): boolean {
  return Object.keys(tables).some(speaksOfAccelerators);
}

function observed(nodes: readonly ManagedNode[], group: Group, launchKey: string): LearnedDevices | undefined {
  const smallest = smallestOf(nodes, group);
  const typeName = smallest[0]?.instance.typeName;
  if (typeName === undefined) return undefined;
  const type = typesOf(group).find(({ name }) => name === typeName);
  const tables = agreedDevices(smallest.map(({ node }) => node));
  return { launchKey, typeName, accelerators: type ? acceleratorCountOf(type) : 0, tables };
}

function familyOf(typeName: string): string | undefined {
  return typeName.split('.')[0];
}

/** Keeps what also holds for a node that the group would launch now. Accelerators follow the type's count. */
function carriedOver(seen: LearnedDevices, { launch }: Group): LearnedDevices {
  if (!launch) return seen;
  const isPartial = seen.isPartial ?? (seen.launchKey === launch.key ? undefined : true);
  if (isSmallest(launch, seen.typeName)) return { ...seen, isPartial };
  const { type } = smallestOption(launch);
  const accelerators = acceleratorCountOf(type);
  const isLaunched = launchedType(launch, seen.typeName) !== undefined;
  const isKnownModel = isLaunched || familyOf(seen.typeName) === familyOf(type.name);
  const entries = Object.entries(seen.tables).flatMap(([driver, table]) => {
    if (!speaksOfAccelerators(driver)) return isLaunched ? [[driver, table] as const] : [];
    const isCounted = seen.accelerators > 0 && mayMeanAccelerators(driver, Object.keys(type.accelerators));
    const count = isCounted ? Math.floor((table.names.length * accelerators) / seen.accelerators) : 0;
    return count > 0
      ? [[driver, resized(isKnownModel ? table : { ...table, isOfUnseenModel: true }, count)] as const]
      : [];
  });
  return { ...seen, typeName: type.name, accelerators, tables: Object.fromEntries(entries), isPartial };
}

/** With no settled node, young nodes, memory and the other nodes fill in for each other, driver by driver. */
function learn(
  { settled, young, others }: SortedNodes,
  earlier: LearnedDevices | undefined,
  group: Group,
): LearnedDevices | undefined {
  const seenOn = (nodes: readonly ManagedNode[], launchKey: string): LearnedDevices | undefined => {
    const seen = observed(nodes, group, launchKey);
    return seen && carriedOver(seen, group);
  };
  const launchKey = group.launch?.key ?? '';
  if (settled.length > 0) return seenOn(settled, launchKey);
  const all = [seenOn(young, launchKey), earlier, seenOn(others, '')].filter((each) => each !== undefined);
  const best = all.find(({ tables }) => hasAcceleratorDevices(tables)) ?? all[0];
  const tables = all.reduceRight<DeviceTables>((worse, better) => ({ ...worse, ...better.tables }), {});
  return best && { ...best, tables, isPartial: earlier && !earlier.isPartial ? undefined : true };
}

function trackLack({ current }: SortedNodes, earlier: LearnedDevices['lack'], nowMs: number): LearnedDevices['lack'] {
  const started = current.filter((view) => !view.isYoung || (view.isReady && hasRunAgents(view, nowMs)));
  if (started.length === 0) return earlier;
  const shownAtMs = Math.max(earlier?.shownAtMs ?? 0, ...started.map(({ startedAtMs }) => startedAtMs));
  return { sinceMs: earlier?.sinceMs ?? nowMs, shownAtMs };
}

/** Whether a new node could have accelerator devices other than those that are known. */
function isInDoubt(
  { settled, young }: SortedNodes,
  own: LearnedDevices | undefined,
  launchKey: string,
  nowMs: number,
): boolean {
  if (settled.length > 0) return false;
  if (own?.launchKey !== launchKey || nowMs - (own.seenAtMs ?? 0) > LONGEST_TRUST_MS) return true;
  // A node's drivers start one after another.
  if (hasAcceleratorDevices(own.tables))
    return own.isPartial === true && young.length > 0 && !young.some((view) => hasRunAgents(view, nowMs));
  const { lack } = own;
  return !lack || young.length > 0 || isDueForRetry(lack, nowMs);
}

/** A taint may be lifted while the group is at zero, where no node could show that. */
function remembered(own: LearnedDevices): LearnedDevices | undefined {
  const tables = Object.entries(own.tables).map(
    ([driver, table]) => [driver, { ...table, taints: undefined }] as const,
  );
  const memory = { ...own, tables: Object.fromEntries(tables) };
  return JSON.stringify(memory).length <= MAX_REMEMBERED_LENGTH ? memory : undefined;
}

export function learnDevices(group: Group, nodes: SortedNodes, input: TemplateInput): DeviceEvidence {
  const { launch } = group;
  const { nowMs } = input;
  const launchKey = launch?.key ?? '';
  const hasDriver = (known: LearnedDevices | undefined): boolean =>
    known?.launchKey === launchKey && hasAcceleratorDevices(known.tables);
  const stored = input.memory.groups[group.name]?.devices;
  const earlier = stored && carriedOver(stored, group);
  // Where the slices were not read, nodes that seem to have none show nothing.
  if (!input.snapshot.cluster.devices) {
    const evidence: Evidence[] = earlier ? [{ source: 'memory', devices: earlier.tables }] : [];
    return { evidence, hasAcceleratorDriver: hasDriver(earlier), unseenAccelerators: undefined, memory: stored };
  }
  const type = launch && smallestOption(launch).type;
  const accelerators = type && acceleratorCountOf(type) > 0 ? type.accelerators : undefined;
  const learned = learn(nodes, earlier, group);
  const own = learned && {
    ...learned,
    seenAtMs: accelerators && nodes.current.length > 0 ? nowMs - (nowMs % HOUR_MS) : earlier?.seenAtMs,
    lack: accelerators && !hasAcceleratorDevices(learned.tables) ? trackLack(nodes, earlier?.lack, nowMs) : undefined,
  };
  const isSampled = launch && type && isSmallest(launch, type.name) && (!own || own.isPartial);
  const isOpen = (driver: string): boolean => !own?.lack || !speaksOfAccelerators(driver);
  return {
    evidence: [
      { source: nodes.current.length + nodes.others.length > 0 ? 'nodes' : 'memory', devices: own?.tables },
      { source: 'cluster', devices: isSampled ? filterEntries(input.elsewhere.devicesOfType(type.name), isOpen) : {} },
    ],
    hasAcceleratorDriver: hasDriver(own),
    unseenAccelerators: isInDoubt(nodes, own, launchKey, nowMs) ? accelerators : undefined,
    memory: isLaunchUnread(group) ? stored : own && remembered(own),
  };
}
