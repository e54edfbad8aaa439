import { counted, finding } from '../../model/finding.js';
import { SAFE_TO_EVICT, type Rule } from './rule.js';

const KNOWN_KINDS = ['ReplicaSet', 'ReplicationController', 'StatefulSet', 'Job'];

export const notReplicatedRule: Rule = ({ controller }, { settings }) => {
  const annotate = `annotate it ${SAFE_TO_EVICT}: "true"`;
  if (!controller) {
    return finding('NotReplicated', 'No controller would recreate it.', `Run it under a controller, or ${annotate}.`);
  }
  if (KNOWN_KINDS.includes(controller.kind) || !settings.skipNodesWithCustomControllerPods) return undefined;
  const remedy = `Set --skip-nodes-with-custom-controller-pods=false, or ${annotate}.`;
  return finding('NotReplicated', `Its controller is a ${controller.kind}, which may not recreate it.`, remedy);
};

export const controllerRule: Rule = ({ controller: owner, namespace }, { settings, controllers }) => {
  if (!owner || !controllers || !KNOWN_KINDS.includes(owner.kind) || !settings.skipNodesWithCustomControllerPods) {
    return undefined;
  }
  const controller = controllers
    .get(owner.name)
    ?.find((each) => each.kind === owner.kind && each.namespace === namespace);
  if (!controller) return finding('ControllerNotFound', `Its ${owner.kind} ${owner.name} is gone.`, 'Delete the pod.');
  const { replicas } = controller;
  if (!owner.kind.startsWith('Replica') || replicas === undefined || replicas >= settings.minReplicaCount)
    return undefined;
  const message = `Its ${owner.kind} has only ${counted(replicas, 'replica')}.`;
  return finding('MinReplicasReached', message, 'Add replicas, or lower --min-replica-count.');
};
