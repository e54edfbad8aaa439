import type { Nodegroup, TaintEffect } from '@aws-sdk/client-eks';
import type { ManagedNodeGroup } from '../../model/group.js';
import type { Taint } from '../../model/taint.js';
import type { Labels } from '../../model/selector.js';
import { NODE_GROUP_LABEL, OS_LABEL } from '../../model/well-known.js';

export const TAINT_EFFECTS: Readonly<Record<TaintEffect, Taint['effect']>> = {
  NO_SCHEDULE: 'NoSchedule',
  NO_EXECUTE: 'NoExecute',
  PREFER_NO_SCHEDULE: 'PreferNoSchedule',
};

export interface NodegroupName {
  readonly clusterName: string;
  readonly nodegroupName: string;
}

/** EKS tags the ASGs that it owns. */
export function nodegroupNameOf(tags: Labels): NodegroupName | undefined {
  const { 'eks:cluster-name': clusterName, 'eks:nodegroup-name': nodegroupName } = tags;
  return clusterName && nodegroupName ? { clusterName, nodegroupName } : undefined;
}

export function findNodegroup(
  nodegroups: readonly Nodegroup[],
  groupName: string,
  tags: Labels,
): Nodegroup | undefined {
  const owner = nodegroupNameOf(tags);
  return nodegroups.findLast(
    ({ clusterName = owner?.clusterName, nodegroupName, resources }) =>
      (clusterName === owner?.clusterName && nodegroupName === owner?.nodegroupName) ||
      resources?.autoScalingGroups?.some(({ name }) => name === groupName),
  );
}

const WINDOWS_BUILDS: Readonly<Record<string, string>> = { 2019: '10.0.17763', 2022: '10.0.20348', 2025: '10.0.26100' };

function imageLabelsOf({ amiType }: Nodegroup): Labels {
  if (amiType === undefined || amiType === 'CUSTOM') return {};
  const [isWindows, year = ''] = /^WINDOWS_(?:[A-Z]+_(\d+))?/.exec(amiType) ?? [];
  const build = WINDOWS_BUILDS[year];
  return { [OS_LABEL]: isWindows ? 'windows' : 'linux', ...(build && { 'node.kubernetes.io/windows-build': build }) };
}

/** Without the node group's description, only the label that names the node group is known. */
export function managedGroupOf(tags: Labels, nodegroup: Nodegroup = {}): ManagedNodeGroup | undefined {
  const name = nodegroup.nodegroupName ?? nodegroupNameOf(tags)?.nodegroupName;
  if (name === undefined) return undefined;
  return {
    name,
    labels: {
      ...nodegroup.labels,
      ...imageLabelsOf(nodegroup),
      [NODE_GROUP_LABEL]: name,
      ...(nodegroup.capacityType && { 'eks.amazonaws.com/capacityType': nodegroup.capacityType }),
    },
    taints: (nodegroup.taints ?? []).map(({ key = '', value = '', effect = 'NO_SCHEDULE' }) => ({
      key,
      value,
      effect: TAINT_EFFECTS[effect],
    })),
    tags: nodegroup.tags ?? {},
  };
}
