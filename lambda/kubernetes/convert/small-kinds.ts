import type { Pdb, ConfigMap, Lease, Namespace } from '../../model/cluster.js';
import { SECOND_MS } from '../../model/time.js';
import type { ApiPdb, ApiConfigMap, ApiLease, ApiObject } from './api-objects.js';
import { integerOf, labelsOf, nameOf, namespaceOf, timeMsOf, uidOf } from './fields.js';
import { convertSelector } from './selectors.js';

export function convertNamespace(raw: ApiObject): Namespace {
  const name = nameOf(raw);
  const labels = { ...labelsOf(raw.metadata?.labels, 'metadata.labels'), 'kubernetes.io/metadata.name': name };
  return { uid: uidOf(raw), name, labels };
}

export function convertPdb(raw: ApiPdb): Pdb {
  const { spec, status } = raw;
  return {
    namespace: namespaceOf(raw),
    name: nameOf(raw),
    selector: convertSelector(spec?.selector),
    disruptionsAllowed: integerOf(status?.disruptionsAllowed, 'status.disruptionsAllowed') ?? 0,
    currentHealthy: integerOf(status?.currentHealthy, 'status.currentHealthy') ?? 0,
    desiredHealthy: integerOf(status?.desiredHealthy, 'status.desiredHealthy') ?? 0,
    alwaysAllowsUnhealthy: spec?.unhealthyPodEvictionPolicy === 'AlwaysAllow',
    isStale: (status?.observedGeneration ?? 0) < (raw.metadata?.generation ?? 0),
  };
}

export function convertConfigMap(raw: ApiConfigMap): ConfigMap {
  return { namespace: namespaceOf(raw), name: nameOf(raw), data: labelsOf(raw.data, 'data') };
}

export function convertLease(raw: ApiLease): Lease {
  return {
    namespace: namespaceOf(raw),
    name: nameOf(raw),
    holder: raw.spec?.holderIdentity ?? '',
    renewedAtMs: timeMsOf(raw.spec?.renewTime, 'spec.renewTime') ?? 0,
    durationMs: (integerOf(raw.spec?.leaseDurationSeconds, 'spec.leaseDurationSeconds') ?? 0) * SECOND_MS,
  };
}
