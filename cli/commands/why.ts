import { suggestion } from '../../lambda/config/suggest.js';
import type { Cluster } from '../../lambda/model/cluster.js';
import type { Plan } from '../../lambda/model/plan.js';
import { type Pod, podKey } from '../../lambda/model/pod.js';
import { makePlan } from '../../lambda/planning/planner.js';
import { fitsNodes } from '../../lambda/scheduling/explain.js';
import { type FailedDrain, failedDrainsOf } from '../failed-drains.js';
import { loadSituation } from '../load-situation.js';
import type { PlanningOptions } from '../options.js';
import { subjectOf } from '../subject.js';
import type { OutputFormat, Terminal } from '../terminal/terminal.js';
import { groupView } from '../views/why-group.js';
import { type BoundPod, boundPodView, nodeView, podView } from '../views/why.js';

export async function runCommand(
  terminal: Terminal,
  options: PlanningOptions,
  operands: readonly string[],
): Promise<void> {
  const [subject = '', ...inputs] = operands;
  const { kind, name } = subjectOf(subject);
  const subjectGroup = kind === 'group' ? name : undefined;
  const { snapshot, memory, settings, nowMs } = await loadSituation(terminal, options, inputs);
  const pod = kind === 'pod' ? findPod(snapshot.cluster.pods, name) : undefined;
  const { plan } = makePlan(snapshot, memory, settings, nowMs, { subject: pod, subjectGroup });
  const failedDrains = failedDrainsOf(snapshot.records, nowMs);
  if (kind === 'node') showNode(terminal, options.output, plan, failedDrains, name);
  if (pod) showPod(terminal, options.output, plan, snapshot.cluster, pod);
  if (subjectGroup !== undefined) showGroup(terminal, options.output, plan, subjectGroup);
}

function showGroup(terminal: Terminal, format: OutputFormat, plan: Plan, name: string): void {
  const verdict = plan.groups.find((group) => group.name === name);
  if (verdict === undefined) {
    const names = plan.groups.map((group) => group.name);
    throw new Error(`There is no managed group ${JSON.stringify(name)}${suggestion(name, names)}`);
  }
  const notices = plan.notices.filter(({ group }) => group === name);
  terminal.show(format, { ...verdict, notices, standDown: plan.standDown }, () => groupView(verdict, notices, plan));
}

function showNode(
  terminal: Terminal,
  format: OutputFormat,
  plan: Plan,
  failedDrains: readonly FailedDrain[],
  name: string,
): void {
  const verdict = plan.nodes.find((node) => node.name === name);
  if (verdict === undefined) {
    const names = plan.nodes.map((node) => node.name);
    throw new Error(`There is no node ${JSON.stringify(name)}${suggestion(name, names)}`);
  }
  const failedDrain = failedDrains.find(({ instanceId }) => instanceId === verdict.instanceId);
  terminal.show(format, { ...verdict, failedDrain, standDown: plan.standDown }, () =>
    nodeView(verdict, plan, failedDrain),
  );
}

/** The namespace may be left out of a name that only one pod has. */
function findPod(pods: readonly Pod[], name: string): Pod {
  const matches = pods.filter((pod) => podKey(pod) === name || pod.name === name);
  const [pod] = matches;
  if (matches.length > 1) throw new Error(`Name the namespace too: ${matches.map(podKey).join(', ')}`);
  if (pod === undefined)
    throw new Error(`There is no unfinished pod ${JSON.stringify(name)}${suggestion(name, pods.map(podKey))}`);
  return pod;
}

function showPod(terminal: Terminal, format: OutputFormat, plan: Plan, cluster: Cluster, pod: Pod): void {
  const key = podKey(pod);
  const verdict = plan.pods.find((entry) => entry.pod === key);
  if (verdict !== undefined) {
    const explained = { ...verdict, fitsNodes: fitsNodes(cluster, [pod]).get(pod.uid)?.toSorted() };
    terminal.show(format, { ...explained, standDown: plan.standDown }, () => podView(explained, plan));
    return;
  }
  const blockers = plan.nodes.flatMap((node) => node.blockers).filter((blocker) => blocker.pod === key);
  const bound: BoundPod = { pod: key, outcome: 'bound', node: pod.nodeName ?? '', blockers };
  terminal.show(format, bound, boundPodView);
}
