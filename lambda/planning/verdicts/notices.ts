import { NEWEST_MODELLED_MINOR_VERSION, type Cluster } from '../../model/cluster.js';
import { groupBy } from '../../model/collections.js';
import { counted, finding, findingsAmong, type Finding } from '../../model/finding.js';
import { isStateKnown, unknownState } from '../../model/group.js';
import type { Notice } from '../../model/plan.js';
import { SET_ASIDE, setAsideFinding, type SetAside } from '../../model/set-aside.js';
import { clusterUnhealthy, unknownTemplate, unreadGroup } from '../provisioning/availability.js';
import { neverRegistered } from '../provisioning/failed-launches.js';
import type { ClusterState } from '../state/cluster-state.js';
import type { GroupView } from '../state/groups.js';
import { costCapNotices } from './cost-cap.js';
import { priceNotices } from './prices.js';

function groupFindings(view: GroupView, cluster: ClusterState): Finding[] {
  const { group, template } = view;
  const findings = view.tagProblems.map((problem) => finding('MalformedTag', problem, 'Correct the tag.'));
  if (group.readError !== undefined) findings.push(unreadGroup(group.readError));
  else if (!template) findings.push(unknownTemplate(view));
  const inUnknownState = group.instances.find((instance) => !isStateKnown(instance));
  if (inUnknownState) findings.push(unknownState(inUnknownState));

  const strays = view.lost.filter(
    (instance) =>
      isStateKnown(instance) && !cluster.recordByInstance.has(instance.id) && !neverRegistered(instance, view, cluster),
  );
  if (strays[0] && group.readError === undefined) {
    const message = `${counted(strays.length, 'instance')} with no Node may once have had one, and will be left alone: ${strays[0].id} is one.`;
    findings.push(finding('InstanceWithoutNode', message, 'Restart its kubelet, or terminate it by hand.'));
  }
  return findings;
}

function apiFindings({ deviceError, minorVersion = 0 }: Cluster): Finding[] {
  const versions = `Kubernetes 1.${String(minorVersion)}, and Ebbtide models up to 1.${String(NEWEST_MODELLED_MINOR_VERSION)}`;
  return findingsAmong([
    deviceError !== undefined &&
      finding(
        'DevicesUnreadable',
        `${deviceError} Pods with resource claims buy no node, and keep their own.`,
        'Run `ebbtide doctor`, which says how to update the RBAC.',
      ),
    minorVersion > NEWEST_MODELLED_MINOR_VERSION &&
      finding(
        'NewerKubernetes',
        `The cluster runs ${versions}. It may misjudge pods that use what came later.`,
        'Upgrade Ebbtide.',
      ),
  ]);
}

function clusterFindings(cluster: ClusterState): Finding[] {
  const { settings, groupByName } = cluster;
  const named = [
    ...settings.explicitGroups.map(({ name }) => name),
    ...[...settings.headroom, ...settings.scheduledMinimums].map(({ group }) => group),
  ];
  const findings = [...new Set(named)]
    .filter((name) => !groupByName.has(name))
    .map((name) =>
      finding('UnknownGroup', `The settings name the group ${name}, which was not found.`, 'Correct the name.'),
    );
  if (!cluster.isHealthy) findings.push(clusterUnhealthy(cluster));
  const { priorityError } = cluster.snapshot.cluster;
  if (priorityError !== undefined) {
    const message = `${priorityError} Groups grow by the last priorities read, if any, and no node is swapped.`;
    findings.push(finding('PrioritiesUnreadable', message, 'Run `ebbtide doctor`.'));
  } else if (cluster.priorityProblem !== undefined) {
    findings.push(
      finding(
        'PriorityConfigMapInvalid',
        cluster.priorityProblem,
        'Correct it. Until then all groups rank alike, and no node is swapped.',
      ),
    );
  }
  if (cluster.groups.length === 0) {
    const remedy =
      'Check the discovery tags. For files, add the output of `aws autoscaling describe-auto-scaling-groups`.';
    findings.push(finding('NoGroups', 'No Auto Scaling group was found.', remedy));
  } else if (!cluster.snapshot.cluster.controllers && cluster.snapshot.cluster.pods.length > 0) {
    const remedy = 'Add the output of `kubectl get replicasets,statefulsets,jobs,replicationcontrollers -A -o json`.';
    findings.push(
      finding('ControllersUnknown', "No controllers were given, so every pod's is taken to exist.", remedy),
    );
  }
  return findings;
}

/** Anyone who may create an object can add to these, and each is a line in the log and an entry in the memory. */
const MAX_NAMED_OF_A_KIND = 20;

function setAsideNotices(all: readonly SetAside[] = []): Notice[] {
  const sorted = all.toSorted((a, b) => (`${a.kind} ${a.name}` < `${b.kind} ${b.name}` ? -1 : 1));
  return [...groupBy(sorted, ({ kind }) => kind)].flatMap(([kind, ofKind]) => {
    const notices = ofKind
      .slice(0, MAX_NAMED_OF_A_KIND)
      .map((each): Notice => ({ ...setAsideFinding(each), severity: 'warning', object: `${kind} ${each.name}` }));
    const unnamedCount = ofKind.length - notices.length;
    if (unnamedCount === 0) return notices;
    const message = `${counted(unnamedCount, 'more object')} of the kind ${kind} could not be understood.`;
    const rest = finding(SET_ASIDE, message, 'Correct or delete those that are named, and the next will be named.');
    return [...notices, { ...rest, severity: 'warning', object: kind }];
  });
}

/** What is wrong with the set-up, as opposed to any one node or pod. */
export function noticesOf(cluster: ClusterState): Notice[] {
  const asNotice = (found: Finding, group?: string): Notice => ({ ...found, severity: 'warning', group });
  return [
    ...[...clusterFindings(cluster), ...apiFindings(cluster.snapshot.cluster)].map((found) => asNotice(found)),
    ...setAsideNotices(cluster.snapshot.cluster.setAside),
    ...cluster.groups.flatMap((view) => groupFindings(view, cluster).map((found) => asNotice(found, view.name))),
    ...priceNotices(cluster),
    ...costCapNotices(cluster),
  ];
}
