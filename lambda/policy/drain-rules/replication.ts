import { counted, finding } from '../../model/finding.js';
import { builtInOwnerOf } from '../../model/pod.js';
import { SAFE_TO_EVICT } from '../../model/well-known.js';
import { type Rule } from './rule.js';

/** Maintenance ends the pod in any case, so one that nothing would recreate is only left until the last. */
export const barePodRule: Rule = (pod, context) => (pod.controller ? undefined : notReplicatedRule(pod, context));

export const notReplicatedRule: Rule = (pod, { settings }) => {
  const { controller } = pod;
  const annotate = `annotate it ${SAFE_TO_EVICT}: "true"`;
  if (!controller) {
    return finding('NotReplicated', 'No controller would recreate it.', `Run it under a controller, or ${annotate}.`);
  }
  if (builtInOwnerOf(pod) || !settings.skipNodesWithCustomControllerPods) return undefined;
  const remedy = `Set --skip-nodes-with-custom-controller-pods=false, or ${annotate}.`;
  const kind = [controller.kind, controller.apiGroup].filter(Boolean).join('.');
  return finding('NotReplicated', `Its controller is a ${kind}, which may not recreate it.`, remedy);
};

export const orphanRule: Rule = (pod, { settings, controllerOf }) => {
  const owner = builtInOwnerOf(pod);
  if (!owner || !controllerOf || !settings.skipNodesWithCustomControllerPods || controllerOf(pod.namespace, owner))
    return undefined;
  return finding('ControllerNotFound', `Its ${owner.kind} ${owner.name} is gone.`, 'Delete the pod.');
};

export const minReplicasRule: Rule = (pod, { settings, controllerOf }) => {
  const owner = builtInOwnerOf(pod);
  if (
    !owner?.kind.startsWith('Replica') ||
    settings.minReplicaCount === 0 ||
    !settings.skipNodesWithCustomControllerPods
  )
    return undefined;
  const replicas = controllerOf?.(pod.namespace, owner)?.replicas;
  if (replicas === undefined || replicas >= settings.minReplicaCount) return undefined;
  const message = `Its ${owner.kind} has only ${counted(replicas, 'replica')}.`;
  return finding('MinReplicasReached', message, 'Add replicas, or lower --min-replica-count.');
};
