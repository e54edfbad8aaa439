import type { Settings } from '../../config/settings.js';
import { isReadyApartFromDevices } from './node-condition.js';
import { isCounted, type NodeView } from './nodes.js';

/** A node that is set aside is never held against the others, but counts for them while it is Ready. */
function isInTotal({ condition, isReady }: NodeView): boolean {
  return condition === 'set-aside' ? isReady : condition !== 'parked';
}

function areFewFaulty(nodes: readonly NodeView[], isFaulty: (view: NodeView) => boolean, settings: Settings): boolean {
  const total = nodes.filter((view) => isCounted(view) && isInTotal(view));
  const faulty = total.filter(isFaulty).length;
  return faulty <= settings.okTotalUnreadyCount || faulty * 100 <= settings.maxTotalUnreadyPercentage * total.length;
}

export function isGroupHealthy(nodes: readonly NodeView[], settings: Settings): boolean {
  return areFewFaulty(nodes, ({ condition }) => condition === 'unready', settings);
}

/** Missing devices are the fault of a group's image or plugin, and no sign that the cluster is failing. */
export function isClusterHealthy(nodes: readonly NodeView[], settings: Settings): boolean {
  const isFaulty = ({ condition, node }: NodeView): boolean =>
    condition === 'unready' && !isReadyApartFromDevices(node, settings);
  return areFewFaulty(nodes, isFaulty, settings);
}
