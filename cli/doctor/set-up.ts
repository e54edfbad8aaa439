import type { Settings } from '../../lambda/config/settings.js';
import { counted } from '../../lambda/model/finding.js';
import type { Group } from '../../lambda/model/group.js';
import type { Plan } from '../../lambda/model/plan.js';
import { rivalAutoscaler, WRONG_CLUSTER } from '../../lambda/policy/stand-down.js';
import { shellWord } from '../format.js';
import type { Situation } from '../situation.js';
import { type Check, checkOf, failed, passed, warned } from './check.js';

/** The checks that need only one read of the cluster and the account. */
export function checkSetUp(situation: Situation, plan: Plan): Check[] {
  const { snapshot, settings } = situation;
  return [
    checkDiscovery(plan, settings),
    ...checkNotices(plan),
    ...checkRebalancing(snapshot.groups),
    checkRival(situation),
  ];
}

function checkDiscovery({ groups, nodes, standDown }: Plan, { discovery, explicitGroups }: Settings): Check {
  const name = 'discovery';
  if (standDown?.reason === WRONG_CLUSTER) return checkOf(name, 'failed', standDown);
  if (groups.length > 0) {
    const managed = nodes.filter((node) => node.group !== undefined);
    return passed(
      name,
      `Found ${counted(groups.length, 'group')}, with ${String(managed.length)} of the cluster's ${counted(nodes.length, 'node')}.`,
    );
  }
  const ways = [
    ...discovery.map(
      (tags) => `tag the groups ${tags.map(({ key, value }) => (value ? `${key}=${value}` : key)).join(' and ')}`,
    ),
    ...(explicitGroups.length > 0 ? ['correct the names in --nodes'] : []),
  ];
  return failed(name, 'No Auto Scaling group was found.', `Check the region, or ${ways.join(', or ')}.`);
}

function checkNotices(plan: Plan): Check[] {
  if (plan.groups.length === 0) return [];
  const notices = plan.notices.filter(({ node }) => node === undefined);
  if (notices.length === 0) return [passed('tags', 'Every tag is well formed, and each group has a node template.')];
  return notices.map(({ reason, group, message, remedy }) => {
    if (group === undefined) return warned('cluster', message, remedy);
    return warned(reason.endsWith('Unreadable') ? 'reads' : 'tags', `${group}: ${message}`, remedy);
  });
}

function checkRebalancing(groups: readonly Group[]): Check[] {
  const name = 'AZRebalance';
  const exposed = groups.filter(
    ({ zones, suspendedProcesses }) => zones.length > 1 && !suspendedProcesses.includes(name),
  );
  if (exposed.length === 0) return [passed(name, 'AWS will not terminate nodes to even out zones.')];
  return exposed.map((group) =>
    warned(
      name,
      `${group.name} spans zones, so AWS may terminate its nodes to even them out.`,
      `Run \`aws autoscaling suspend-processes --auto-scaling-group-name ${shellWord(group.name)} --scaling-processes ${name}\`.`,
    ),
  );
}

function checkRival({ snapshot, settings, nowMs }: Situation): Check {
  const name = 'other autoscaler';
  const lease = snapshot.cluster.leases.find((each) => each.name === settings.leaderLeaseName);
  const rival = rivalAutoscaler(lease, nowMs);
  if (rival === undefined) return passed(name, 'Cluster Autoscaler is not running.');
  // A dry run beside Cluster Autoscaler is how a migration starts.
  return checkOf(name, settings.dryRun ? 'warning' : 'failed', rival);
}
