import type { Settings } from '../../config/settings.js';
import type { NodeCounts } from '../../model/plan.js';
import type { NodeCondition } from './node-condition.js';
import type { NodeView } from './nodes.js';

const ENABLED_ANNOTATION = 'k8s.io/cluster-autoscaler-enabled';

export function countNodes(nodes: readonly NodeView[], unregistered: number, longUnregistered: number): NodeCounts {
  const counted = nodes.filter(({ node }) => node.annotations[ENABLED_ANNOTATION] !== 'false');
  const count = (...conditions: NodeCondition[]): number =>
    counted.filter(({ condition }) => conditions.includes(condition)).length;
  return {
    ready: count('ready'),
    starting: count('starting'),
    unready: count('unready'),
    draining: count('draining', 'leaving'),
    unregistered,
    longUnregistered,
  };
}

export function isHealthy({ ready, starting, unready, draining }: NodeCounts, settings: Settings): boolean {
  const total = ready + starting + unready + draining;
  return unready <= settings.okTotalUnreadyCount || unready * 100 <= settings.maxTotalUnreadyPercentage * total;
}
