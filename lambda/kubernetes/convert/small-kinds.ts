import type { Pdb, ConfigMap, Lease, Namespace } from '../../model/cluster.js';
import { SECOND_MS } from '../../model/time.js';
import type { ApiPdb, ApiConfigMap, ApiLease, ApiObject } from './api-objects.js';
import {
  countOf,
  integerOf,
  labelsOf,
  LATEST_TIME_MS,
  nameOf,
  namespaceOf,
  optionalOneOf,
  optionalTextOf,
  timeMsOf,
  uidOf,
  mappingOf,
  listOf,
} from './fields.js';
import type { UnreadFields } from './salvage.js';
import { convertSelector } from './selectors.js';

const EVICTION_POLICIES = ['IfHealthyBudget', 'AlwaysAllow'] as const;

export function convertNamespace(raw: ApiObject): Namespace {
  const name = nameOf(raw);
  const labels = { ...labelsOf(raw.metadata?.labels, 'metadata.labels'), 'kubernetes.io/metadata.name': name };
  return { uid: uidOf(raw), name, labels };
}

export function convertPdb(raw: ApiPdb): Pdb {
  const [spec, status] = [mappingOf(raw.spec, 'spec'), mappingOf(raw.status, 'status')];
  return {
    namespace: namespaceOf(raw),
    name: nameOf(raw),
    selector: convertSelector(spec?.selector),
    disruptionsAllowed: integerOf(status?.disruptionsAllowed, 'status.disruptionsAllowed') ?? 0,
    currentHealthy: integerOf(status?.currentHealthy, 'status.currentHealthy') ?? 0,
    desiredHealthy: integerOf(status?.desiredHealthy, 'status.desiredHealthy') ?? 0,
    alwaysAllowsUnhealthy:
      optionalOneOf(spec?.unhealthyPodEvictionPolicy, 'spec.unhealthyPodEvictionPolicy', EVICTION_POLICIES) ===
      'AlwaysAllow',
    isStale:
      (integerOf(status?.observedGeneration, 'status.observedGeneration') ?? 0) <
      (integerOf(raw.metadata?.generation, 'metadata.generation') ?? 0),
  };
}

/** A budget whose selector was not read may cover any pod of its namespace. */
export function assumeOfPdb(unread: UnreadFields): Partial<Pdb> {
  return unread.has('spec.selector') ? { selector: [] } : {};
}

export function convertConfigMap(raw: ApiConfigMap): ConfigMap {
  return { namespace: namespaceOf(raw), name: nameOf(raw), data: labelsOf(raw.data, 'data') };
}

/** The holder's clock gives `renewTime`, and may be behind. The API server notes the same write by its own. */
function renewedAtMsOf({ metadata, spec }: ApiLease): number {
  const writes = listOf(metadata?.managedFields, 'metadata.managedFields');
  const writtenAtMs = writes.map(({ time }) => timeMsOf(time, 'metadata.managedFields') ?? 0);
  return Math.max(timeMsOf(spec?.renewTime, 'spec.renewTime') ?? 0, ...writtenAtMs);
}

export function convertLease(raw: ApiLease): Lease {
  return {
    namespace: namespaceOf(raw),
    name: nameOf(raw),
    holder: optionalTextOf(raw.spec?.holderIdentity, 'spec.holderIdentity') ?? '',
    renewedAtMs: renewedAtMsOf(raw),
    durationMs: (countOf(raw.spec?.leaseDurationSeconds, 'spec.leaseDurationSeconds') ?? 0) * SECOND_MS,
  };
}

/** A lease that cannot be shown to have lapsed is taken to be held. */
export function assumeOfLease(unread: UnreadFields): Partial<Lease> {
  return {
    ...(unread.has('spec.holderIdentity') && { holder: 'someone' }),
    ...((unread.has('spec.renewTime') || unread.has('spec.leaseDurationSeconds')) && { renewedAtMs: LATEST_TIME_MS }),
  };
}
