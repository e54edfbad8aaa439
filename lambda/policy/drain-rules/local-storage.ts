import { finding } from '../../model/finding.js';
import { SAFE_TO_EVICT } from '../../model/well-known.js';
import { type Rule } from './rule.js';

export const localStorageRule: Rule = ({ localVolumes }, { settings }) => {
  if (!settings.skipNodesWithLocalStorage || localVolumes.length === 0) return undefined;
  return finding(
    'LocalStorageRequested',
    `It keeps data on the node, in ${localVolumes.join(', ')}.`,
    `Annotate it ${SAFE_TO_EVICT}-local-volumes: "${localVolumes.join(',')}", or set --skip-nodes-with-local-storage=false.`,
  );
};
