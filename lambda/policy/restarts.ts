import type { Settings } from '../config/settings.js';
import type { Deployment } from '../model/deployment.js';
import { isDeployment, type Pod } from '../model/pod.js';
import { matchesSelector } from '../model/selector.js';
import type { Pvc } from '../model/storage.js';
import { HOSTNAME_LABEL } from '../model/well-known.js';
import type { Workload } from './workloads.js';

export const RESTART_FAILED = 'RestartFailed';

/** As far as can be told without reading its Deployment. */
export function mayBeRestarted({ owner, desired, optsOutOfRestart }: Workload, settings: Settings): boolean {
  return settings.restartSingleReplicas && isDeployment(owner) && desired === 1 && !optsOutOfRestart;
}

/** A restart would change nothing else, last, and keep the old pod until the new one is Ready. */
export function rollsWithoutGap(deployment: Deployment): boolean {
  const { replicas, hasOwner, isPaused, isRolledOut, startsSuccessorFirst, optsOutOfRestart } = deployment;
  return replicas === 1 && !hasOwner && !isPaused && isRolledOut && startsSuccessorFirst && !optsOutOfRestart;
}

const SHARED_ACCESS_MODES = ['ReadWriteMany', 'ReadOnlyMany'];

/** Whether a second such pod can run on another node while this one still runs. */
export function fitsBesideItself({ claims, resourceClaims = [], needs, labels }: Pod, pvcs: readonly Pvc[]): boolean {
  const isShared = (claimName: string): boolean =>
    pvcs.some(
      ({ name, accessModes }) => name === claimName && accessModes.some((mode) => SHARED_ACCESS_MODES.includes(mode)),
    );
  return (
    claims.every(({ name, isEphemeral }) => isEphemeral || isShared(name)) &&
    // A claim that the pod names stays allocated on its node, and would tie the second pod there.
    resourceClaims.every(({ templateName, isForExtendedResources }) => templateName ?? isForExtendedResources) &&
    needs.inlineDisks.length === 0 &&
    !needs.antiAffinity.some(
      ({ topologyKey, selector }) => topologyKey !== HOSTNAME_LABEL && matchesSelector(selector, labels),
    )
  );
}
