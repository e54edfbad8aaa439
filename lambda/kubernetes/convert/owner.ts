import type { Owner } from '../../model/pod.js';
import type { ApiObject } from './api-objects.js';
import { controllerOf, namespaceOf, optionalTextOf, textOf } from './fields.js';

const BUILT_IN_API_VERSION = /^((apps|batch|extensions)\/|[^/]*$)/;

function customApiGroupOf(apiVersion = ''): string | undefined {
  // Nearly every owner is of `apps/v1`, and a comparison costs less than the pattern.
  return apiVersion === 'apps/v1' || BUILT_IN_API_VERSION.test(apiVersion) ? undefined : apiVersion.split('/')[0];
}

/** The object's controller. An owner that does not control it is passed over. */
export function ownerOf(raw: ApiObject): Owner | undefined {
  const owner = controllerOf(raw);
  if (owner === undefined) return undefined;
  const kind = textOf(owner.kind, "the controller's kind");
  const name = textOf(owner.name, "the controller's name");
  const uid = optionalTextOf(owner.uid, "the controller's uid") ?? `${kind}/${namespaceOf(raw)}/${name}`;
  const apiGroup = customApiGroupOf(optionalTextOf(owner.apiVersion, "the controller's apiVersion"));
  return { kind, name, uid, apiGroup };
}
