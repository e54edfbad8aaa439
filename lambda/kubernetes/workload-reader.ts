import pMap from 'p-map';
import type { Controller } from '../model/cluster.js';
import { sumBy } from '../model/collections.js';
import { builtInOwnerOf, isDeployment, type Owner, type Pod } from '../model/pod.js';
import { matchesSelector, type Requirement, type Selector } from '../model/selector.js';
import type { WorkloadObjects } from '../ports/cluster.js';
import type { ApiClient, Collection } from './api-client.js';
import { collectionPath, UNFINISHED_PODS } from './collections.js';
import type { ApiController, ApiLabels } from './convert/api-objects.js';
import { KINDS, type Kind } from './convert/kinds.js';
import { convertSelector } from './convert/selectors.js';

const TEMPLATE_HASH_LABEL = 'pod-template-hash';

/** One of a workload's controllers, with the selector that its pods match. */
interface Member {
  readonly controller: Controller;
  readonly selector: Selector;
}

type ControllerKind = Extract<Kind, 'ReplicaSet' | 'ReplicationController' | 'StatefulSet' | 'Job'>;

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
    labelSelector: sharedRequirements(members, pod).map(requirementText).join(),
  };
  const { items } = await api.list(collection, (raw) =>
    [KINDS.Pod.convert(raw)].filter(({ controller }) => isOfWorkload(controller)),
  );
  return { controllers, pods: items.flat() };
}

/** Empty for a custom controller, which cannot be read, and for one that is gone. */
async function readMembers(api: ApiClient, pod: Pod): Promise<Member[]> {
  const parent = builtInOwnerOf(pod);
  if (parent === undefined) return [];
  const list = memberLister(api, parent.kind as ControllerKind, pod.namespace);
  const named = await list({ fieldSelector: `metadata.name=${parent.name}` });
  const [own] = named;
  return own?.controller.owner ? readRevisions(list, own) : named;
}

function memberLister(api: ApiClient, kind: ControllerKind, namespace: string): MemberLister {
  const convert = (raw: ApiController): Member => ({
    controller: KINDS[kind].convert(raw),
    selector: selectorOf(kind, raw) ?? [],
  });
  return async (filter) => (await api.list({ path: collectionPath(kind, namespace), ...filter }, convert)).items;
}

/** A selector only narrows the lists that follow, so one that cannot be understood is done without. */
function selectorOf(kind: Kind, { spec }: ApiController): Selector | undefined {
  const isPlainMap = kind === 'ReplicationController';
  try {
    return convertSelector(isPlainMap ? { matchLabels: spec?.selector as ApiLabels | undefined } : spec?.selector);
  } catch {
    return undefined;
  }
}

/** The controllers that have the same owner as `own`, and `own` itself. */
async function readRevisions(list: MemberLister, own: Member): Promise<Member[]> {
  const { owner, name, ownerReplicas = Infinity } = own.controller;
  const isRevision = ({ controller }: Member): boolean => controller.owner?.uid === owner?.uid;
  // One list a requirement: a Deployment that is made again with fewer of them adopts the old ReplicaSets.
  const lists = await pMap(deploymentSelectorOf(own), (each) => list({ labelSelector: requirementText(each) }), {
    concurrency: 1,
  });
  const found = new Map(
    lists
      .flat()
      .filter(isRevision)
      .map((member) => [member.controller.name, member]),
  );
  const replicas = sumBy([...found.values()], ({ controller }) => controller.replicas ?? 0);
  return found.has(name) && replicas >= ownerReplicas ? [...found.values()] : (await list()).filter(isRevision);
}

/**
 * A Deployment's selector cannot change, and all its ReplicaSets match it. It gives each that it makes that selector
 * and a hash, which also ends the name. Empty for any other ReplicaSet, which says nothing of its owner's selector.
 */
function deploymentSelectorOf({ controller: { owner, name }, selector }: Member): Selector {
  const hash = selector.find(({ key }) => key === TEMPLATE_HASH_LABEL)?.values[0];
  if (!isDeployment(owner) || hash === undefined || name !== `${owner.name}-${hash}`) return [];
  // Nearly everything lacks a label, so a negative requirement narrows nothing.
  return selector.filter(
    (requirement) => requirement.key !== TEMPLATE_HASH_LABEL && !matchesSelector([requirement], {}),
  );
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

function requirementText({ key, operator, values }: Requirement): string {
  if (operator === 'Exists') return key;
  if (operator === 'DoesNotExist') return `!${key}`;
  if (operator === 'In' && values.length === 1) return `${key}=${values.join()}`;
  return `${key} ${operator.toLowerCase()} (${values.join()})`;
}
