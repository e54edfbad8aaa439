import type { Resources } from '../../model/resources.js';
import { addLimits, type Amounts, exactAmountsOf, roundUp } from './amounts.js';
import type { ApiContainer, ApiContainerStatus, ApiPodSpec, ApiPodStatus, ApiResources } from './api-objects.js';
import { listOf, mappingOf, optionalOneOf } from './fields.js';

export const RESTART_POLICIES = ['Always', 'OnFailure', 'Never'] as const;

const POD_LEVEL_RESOURCE = /^(cpu|memory|hugepages-.*)$/;

export function isSidecar(initContainer: ApiContainer): boolean {
  return optionalOneOf(initContainer.restartPolicy, "an init container's restartPolicy", RESTART_POLICIES) === 'Always';
}

function add(total: Amounts, amounts: Amounts): Amounts {
  for (const name in amounts) total[name] = (total[name] ?? 0) + (amounts[name] ?? 0);
  return total;
}

function raise(peak: Amounts, amounts: Amounts): Amounts {
  for (const name in amounts) peak[name] = Math.max(peak[name] ?? 0, amounts[name] ?? 0);
  return peak;
}

/** A request defaults to the limit. */
function declaredRequests(container: ApiContainer): Amounts {
  const resources = mappingOf(container.resources, "a container's resources");
  const requests = exactAmountsOf(resources?.requests);
  return resources?.limits ? addLimits(resources.limits, requests, (name) => !Object.hasOwn(requests, name)) : requests;
}

function isResizeInfeasible(status: ApiPodStatus | undefined): boolean {
  return listOf(status?.conditions, 'status.conditions').some(
    ({ type, reason }) => type === 'PodResizePending' && reason === 'Infeasible',
  );
}

/** During an in-place resize, a container or a pod counts as the largest of its desired, allocated and actual requests. */
function resizedRequests(
  desired: Amounts,
  { resources, allocatedResources }: Pick<ApiContainerStatus, 'resources' | 'allocatedResources'>,
  podStatus: ApiPodStatus | undefined,
): Amounts {
  const held = raise(exactAmountsOf(resources?.requests), exactAmountsOf(allocatedResources));
  return isResizeInfeasible(podStatus) ? held : raise(held, desired);
}

function runningRequests(
  container: ApiContainer,
  statuses: readonly ApiContainerStatus[] | undefined,
  podStatus: ApiPodStatus | undefined,
): Amounts {
  const status = listOf(statuses, 'container statuses').find(({ name }) => name === container.name);
  const desired = declaredRequests(container);
  return status?.resources ? resizedRequests(desired, status, podStatus) : desired;
}

function containerRequests(spec: ApiPodSpec, status: ApiPodStatus | undefined): Amounts {
  let total: Amounts | undefined;
  for (const container of listOf(spec.containers, 'spec.containers')) {
    const requests = runningRequests(container, status?.containerStatuses, status);
    total = total === undefined ? requests : add(total, requests);
  }
  total ??= {};
  const initContainers = listOf(spec.initContainers, 'spec.initContainers');
  if (initContainers.length === 0) return total;

  const sidecars: Amounts = {};
  const initPeak: Amounts = {};
  for (const container of initContainers) {
    if (isSidecar(container)) add(sidecars, runningRequests(container, status?.initContainerStatuses, status));
    else raise(initPeak, add(declaredRequests(container), sidecars));
  }
  return raise(add(total, sidecars), initPeak);
}

/** A pod-level request replaces the containers' sum. So does a limit, for huge pages or what no container requests. */
function applyPodLevel(total: Amounts, resources: ApiResources, status: ApiPodStatus | undefined): void {
  const requests = exactAmountsOf(resources.requests);
  const isUsed = (name: string): boolean =>
    !Object.hasOwn(requests, name) && (name.startsWith('hugepages-') || !Object.hasOwn(total, name));
  Object.assign(addLimits(resources.limits, total, isUsed), requests);
  if (!status?.resources || Object.keys(requests).length === 0) return;
  const resized = resizedRequests(requests, status, status);
  for (const name in resized) if (POD_LEVEL_RESOURCE.test(name)) total[name] = resized[name] ?? 0;
}

/** The scheduler's formula: `PodRequests` in k8s.io/component-helpers. */
export function podRequests(spec: ApiPodSpec, status: ApiPodStatus | undefined): Resources {
  const total = containerRequests(spec, status);
  if (spec.resources) applyPodLevel(total, spec.resources, status);
  if (spec.overhead) add(total, exactAmountsOf(spec.overhead));
  return roundUp(total);
}
