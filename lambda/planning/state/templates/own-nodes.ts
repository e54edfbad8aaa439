import { filterEntries } from '../../../model/collections.js';
import { isLaunchUnread, type Group } from '../../../model/group.js';
import type { Declaration, GroupMemory, LearnedTemplate } from '../../../model/memory.js';
import { isKubeletReady } from '../../../model/node.js';
import type { Taint } from '../../../model/taint.js';
import { ZONE_ID_LABEL, ZONE_LABEL } from '../../../model/well-known.js';
import { hasRunAgents, type ManagedNode } from '../nodes.js';
import { firstTaints, lastingTaints } from '../taints.js';
import type { TemplateInput } from './cluster-evidence.js';
import { inDoubt, isNamed, trackDeclarations, without, type Mark } from './declarations.js';
import { bestFacts, hasTaintKey, type Evidence } from './evidence.js';
import { expectsTaint, isDueForRetry, taintMarks, trackFindings } from './findings.js';
import { launchedType } from './modelled-node.js';
import { carriedOver, isMeasured, keepingAmounts, observe, withoutSize, type Observation } from './observation.js';
import { inAnyZone } from './zone-labels.js';

/** What a group's own nodes show of its next one, now or earlier. */
export interface OwnEvidence {
  readonly learned: LearnedTemplate;
  /** Whether any node is there now, rather than only remembered. */
  readonly isLive: boolean;
  /** The nodes whose DaemonSet pods are most like those of the next. */
  readonly sampleNodes: readonly ManagedNode[];
  readonly disproved: readonly Declaration[];
  /** What the group declares and its nodes contradict, until a newer node decides. */
  readonly doubted: readonly Declaration[];
  /** What its nodes have shown and a new one may not. */
  readonly unsure: readonly Mark[];
}

export type TemplateMemory = Pick<GroupMemory, 'template' | 'declarations'>;

function isCurrent({ instance }: ManagedNode, group: Group): boolean {
  const isLaunched = group.launch === undefined || launchedType(group.launch, instance.typeName) !== undefined;
  return isLaunchUnread(group) || (isLaunched && !instance.isOutdated);
}

function isInService({ node, condition }: ManagedNode): boolean {
  return isKubeletReady(node) && ['ready', 'starting', 'unready'].includes(condition);
}

/** On a young node, a taint is meant to stay once it has lasted, or if a pod there names it in its tolerations. */
function lastingTaintsOf(view: ManagedNode, { settings, nowMs }: TemplateInput): Taint[] {
  const hasLasted = hasRunAgents(view, nowMs);
  return firstTaints(view.node, view.pods, settings).filter(({ key }) => hasLasted || expectsTaint(view, key));
}

/** A group's nodes, by how much they say of its next one. */
export interface SortedNodes {
  /** In service, and launched as the next will be. */
  readonly current: readonly ManagedNode[];
  /** Of those, the ones that are Ready and past their startup time, and the ones within it. */
  readonly settled: readonly ManagedNode[];
  readonly young: readonly ManagedNode[];
  /** Outdated, unready or on their way out. */
  readonly others: readonly ManagedNode[];
}

export function sortNodes(managedNodes: readonly ManagedNode[], group: Group): SortedNodes {
  const usable = managedNodes.filter(({ node, isYoung }) => !node.setAside && (!isYoung || isKubeletReady(node)));
  const isBest = (view: ManagedNode): boolean => isInService(view) && isCurrent(view, group);
  const current = usable.filter(isBest);
  return {
    current,
    settled: current.filter(({ isYoung, isReady }) => !isYoung && isReady),
    young: current.filter(({ isYoung }) => isYoung),
    others: usable.filter((view) => !view.isYoung || !isBest(view)),
  };
}

/** What the nodes agree on, as far as it holds for the next node. Empty without nodes. */
function agreedBy(nodes: readonly ManagedNode[], group: Group, input: TemplateInput): Observation[] {
  const seen = observe(nodes, (view) => lastingTaintsOf(view, input), group, input.settings);
  const launchKey = nodes.every((view) => isCurrent(view, group)) ? (group.launch?.key ?? '') : '';
  return seen ? [carriedOver({ ...seen, launchKey }, group, input.settings)] : [];
}

/** It may have more than it shows yet, or than it still shows. */
function asPartial(seen: Observation): Observation {
  return { ...keepingAmounts(seen, (_, amount) => amount > 0), isPartial: true };
}

/** Takes each fact from the first observation that has it. Their type is that of the first that was measured. */
function merged([best, ...worse]: readonly Observation[]): Observation | undefined {
  if (!best) return undefined;
  const all = [best, ...worse];
  const { typeName, ofType } = all.find(isMeasured) ?? best;
  const facts = bestFacts(all);
  const isPartial = all.every((each) => each.isPartial) || undefined;
  return { ...best, ...facts, features: best.features && facts.features, typeName, ofType, isPartial };
}

/** Under the same launch settings, a new taint that no node was seen to start with was put on by someone. */
function addedTaints(seen: Observation, earlier: LearnedTemplate | undefined): Mark[] {
  if (earlier?.launchKey !== seen.launchKey) return [];
  const known = [...taintMarks(earlier.taints), ...(earlier.findings ?? [])];
  return taintMarks(seen.taints).filter((mark) => !isNamed(known, mark));
}

/** What is remembered, as far as it holds for the next node. */
function recalled(
  remembered: LearnedTemplate,
  takenBack: readonly Declaration[],
  group: Group,
  { settings }: TemplateInput,
): LearnedTemplate {
  const marks = { labels: inAnyZone(remembered.labels), taints: lastingTaints(remembered.taints, settings) };
  return carriedOver(without({ ...remembered, ...marks }, takenBack), group, settings);
}

function zoneIdsOf(
  { zones }: Group,
  remembered: LearnedTemplate | undefined,
  input: TemplateInput,
): Record<string, string> {
  const { [ZONE_LABEL]: zone = '', [ZONE_ID_LABEL]: zoneId = '' } = remembered?.labels ?? {};
  const known = { [zone]: zoneId, ...remembered?.zoneIds, ...Object.fromEntries(input.elsewhere.zoneIds) };
  return filterEntries(known, (name, id) => zones.includes(name) && id !== '');
}

/** Of a mixed policy, the size to count on may not be running just now. */
function sizeOnly(earlier: Observation): Observation {
  const size = keepingAmounts(earlier, (name) => ['cpu', 'memory', 'pods'].includes(name));
  return asPartial({ ...size, labels: {}, taints: [], features: [] });
}

/** With no settled node, young nodes, memory and the other nodes fill in for each other, in that order. */
function lesserObservations(
  { young, others }: SortedNodes,
  earlier: LearnedTemplate | undefined,
  takenBack: readonly Declaration[],
  group: Group,
  input: TemplateInput,
): Observation[] {
  const working = others.filter(isInService);
  const ofOthers =
    working.length > 0 ? agreedBy(working, group, input) : agreedBy(others, group, input).map(withoutSize);
  // Old nodes are often tainted for an upgrade, and memory knows what they had before.
  const fallbacks = [
    ...(earlier ? [earlier] : []),
    ...ofOthers.map((seen) => without(asPartial(earlier ? { ...seen, taints: [] } : seen), takenBack)),
  ];
  const isStillSet = ({ key }: Taint): boolean =>
    young.length === 0 || young.some(({ node }) => hasTaintKey(node.taints, key));
  // Where earlier nodes lacked a taint, it is a startup taint until a node settles with it.
  const isFirst = young.some(({ startedAtMs }) => startedAtMs <= (earlier?.sinceMs ?? 0));
  const isLasting = ({ key }: Taint): boolean => !earlier || isFirst || hasTaintKey(earlier.taints, key);
  return [
    ...agreedBy(young, group, input).map((seen) => asPartial({ ...seen, taints: seen.taints.filter(isLasting) })),
    ...fallbacks.map((seen) => ({ ...seen, taints: seen.taints.filter(isStillSet) })),
  ];
}

/** Returns what the group's nodes show, if anything, and what to remember of it. */
export function learnFromOwnNodes(
  group: Group,
  nodes: SortedNodes,
  declaredEvidence: readonly Evidence[],
  input: TemplateInput,
): { own: OwnEvidence | undefined; memory: TemplateMemory } {
  const remembered = input.memory.groups[group.name]?.template;
  const { current, settled, others } = nodes;
  const { declared, undeclared } = trackDeclarations(group, declaredEvidence, current, input);
  // A node group that could not be read declares nothing, which is not to take anything back.
  const isRead = group.readError === undefined;
  const takenBack = undeclared.filter(({ standing }) => isRead && standing !== 'disproved');
  // What was taken back is kept in mind for as long as older nodes could bring it up again.
  const kept = isRead && (settled.length > 0 || others.length === 0) ? declared : [...declared, ...undeclared];
  const declarations = kept.length > 0 ? kept : undefined;
  const earlier = remembered && recalled(remembered, takenBack, group, input);
  const seen = merged(
    settled.length > 0
      ? [...agreedBy(settled, group, input), ...(earlier ? [sizeOnly(earlier)] : [])]
      : lesserObservations(nodes, earlier, takenBack, group, input),
  );
  if (!seen) return { own: undefined, memory: { template: undefined, declarations } };

  const added = settled.length > 0 ? addedTaints(seen, earlier) : [];
  const { taints } = without(seen, added);
  const findings = trackFindings({ earlier: earlier?.findings ?? [], declared, taints, currentNodes: current }, input);
  const learned: LearnedTemplate = {
    ...seen,
    zoneIds: zoneIdsOf(group, remembered, input),
    sinceMs: remembered ? remembered.sinceMs : input.nowMs,
    findings: findings.length > 0 ? findings : undefined,
  };
  const isLive = current.length + others.length > 0;
  const isRelaunched = group.launch !== undefined && group.launch.key !== seen.launchKey;
  const unsure = isLive ? added : findings.filter((each) => isRelaunched || isDueForRetry(each, input.nowMs));
  const own: OwnEvidence = {
    learned,
    isLive,
    sampleNodes: [settled, current, others].find(({ length }) => length > 0) ?? [],
    disproved: declared.filter(({ standing }) => standing === 'disproved'),
    doubted: settled.length > 0 ? inDoubt(declared, seen, group) : [],
    unsure: unsure.filter((mark) => mark.kind === 'label' || !isNamed(declared, mark)),
  };
  // Without the launch settings, nothing says which of them the nodes show.
  const template = isLaunchUnread(group) && remembered ? remembered : { ...learned, taints };
  return { own, memory: { template, declarations } };
}
