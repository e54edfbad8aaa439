import type { Controller } from '../model/cluster.js';
import { builtInOwnerOf, type Owner, type Pod } from '../model/pod.js';
import { matchesSelector, type Requirement, type Selector } from '../model/selector.js';
import type { WorkloadObjects } from '../ports/cluster.js';
import type { ApiClient, Collection } from './api-client.js';
import { collectionPath, UNFINISHED_PODS } from './collections.js';
import type { ApiController } from './convert/api-objects.js';
import { isKind, KINDS, type Kind } from './convert/kinds.js';
import { isDeployment, ownerOf } from './convert/owner.js';
import { convertSelector } from './convert/selectors.js';
import { convertController } from './convert/controllers.js';

const TEMPLATE_HASH_LABEL = 'pod-template-hash';

/** One of a workload's controllers, with the selector that its pods match. */
interface Member {
  readonly controller: Controller;
  readonly selector: Selector;
}

type MemberLister = (filter?: Omit<Collection, 'path'>) => Promise<Member[]>;

/** Only lists, since RBAC grants no `get` on controllers. The pods are read last, as they change fastest. */
export async function readWorkload(api: ApiClient, pod: Pod): Promise<WorkloadObjects> {
  const members = await readMembers(api, pod);
  const controllers = members.map(({ controller }) => controller);
  const isOfWorkload = (owner: Owner | undefined): boolean =>
    owner !== undefined &&
    (owner.uid === pod.controller?.uid ||
      controllers.some(({ kind, name }) => kind === owner.kind && name === owner.name));
  const collection = {
    path: collectionPath('Pod', pod.namespace),
    fieldSelector: UNFINISHED_PODS,
    labelSelector: selectorText(sharedRequirements(members, pod)),
  };
  const { items } = await api.list(collection, (raw) => (isOfWorkload(ownerOf(raw)) ? [KINDS.Pod.convert(raw)] : []));
  return { controllers, pods: items.flat() };
}

/** Empty for a custom controller, which cannot be read, and for one that is gone. */
async function readMembers(api: ApiClient, pod: Pod): Promise<Member[]> {
  const parent = builtInOwnerOf(pod);
  if (parent === undefined || !isKind(parent.kind)) return [];
  const list = memberLister(api, parent.kind, pod.namespace);
  const named = await list({ fieldSelector: `metadata.name=${parent.name}` });
  const [own] = named;
  return own?.controller.owner ? readRevisions(list, own) : named;
}

function memberLister(api: ApiClient, kind: Kind, namespace: string): MemberLister {
  const convert = (raw: ApiController): Member => ({
    controller: convertController(kind, raw),
    // A ReplicationController's selector is a plain map, and may be changed under its pods. It narrows nothing here.
    selector: (kind === 'ReplicationController' ? undefined : convertSelector(raw.spec?.selector)) ?? [],
  });
  return async (filter) => (await api.list({ path: collectionPath(kind, namespace), ...filter }, convert)).items;
}

/** The controllers that have the same owner as `own`, and `own` itself. */
async function readRevisions(list: MemberLister, own: Member): Promise<Member[]> {
  const { owner, name, ownerReplicas = Infinity } = own.controller;
  const isRevision = ({ controller }: Member): boolean => controller.owner?.uid === owner?.uid;
  const selector = deploymentSelectorOf(own);
  if (selector) {
    const found = (await list({ labelSelector: selectorText(selector) })).filter(isRevision);
    const replicas = found.reduce((sum, { controller }) => sum + (controller.replicas ?? 0), 0);
    // Replicas are missing if the Deployment was made again with a wider selector, and adopted `own`.
    if (replicas >= ownerReplicas && found.some(({ controller }) => controller.name === name)) return found;
  }
  return (await list()).filter(isRevision);
}

/**
 * A Deployment's selector cannot change, and all its ReplicaSets match it. It gives each that it makes that selector
 * and a hash, which also ends the name. Any other ReplicaSet says nothing of its owner's selector.
 */
function deploymentSelectorOf({ controller: { owner, name }, selector }: Member): Selector | undefined {
  const hash = selector.find(({ key }) => key === TEMPLATE_HASH_LABEL)?.values[0];
  if (!isDeployment(owner) || hash === undefined || name !== `${owner.name}-${hash}`) return undefined;
  return selector.filter(({ key }) => key !== TEMPLATE_HASH_LABEL);
}

/** What every member asks of its pods. A pod that has just been relabelled still has its controller. */
function sharedRequirements(members: readonly Member[], pod: Pod): Selector {
  const texts = members.map(({ selector }) => new Set(selector.map(requirementText)));
  return (members[0]?.selector ?? []).filter(
    (requirement) =>
      texts.every((ofMember) => ofMember.has(requirementText(requirement))) &&
      matchesSelector([requirement], pod.labels),
  );
}

function selectorText(selector: Selector): string {
  return selector.map(requirementText).join(',');
}

function requirementText({ key, operator, values }: Requirement): string {
  if (operator === 'Exists') return key;
  if (operator === 'DoesNotExist') return `!${key}`;
  if (operator === 'In' && values.length === 1) return `${key}=${values.join()}`;
  return `${key} ${operator.toLowerCase()} (${values.join()})`;
}
