import type { Settings } from '../../lambda/config/settings.js';
import { rbacManifests } from '../../lambda/kubernetes/rbac.js';
import type { OpaqueObject } from './objects.js';
import type { ObjectStore } from './store.js';

const RESOURCES = [
  ['ValidatingAdmissionPolicy', 'validatingadmissionpolicies'],
  ['ValidatingAdmissionPolicyBinding', 'validatingadmissionpolicybindings'],
] as const;

/** The policy that `ebbtide rbac` prints. The embedded API server does not evaluate it; the referee checks each patch. */
export function installRestartPolicy(store: ObjectStore, settings: Settings): void {
  const options: Settings = { ...settings, dryRun: false, restartSingleReplicas: true };
  for (const manifest of rbacManifests(options)) {
    const [, resource] = RESOURCES.find(([kind]) => kind === manifest.kind) ?? [];
    if (resource) store.opaque(resource).put(manifest as OpaqueObject);
  }
}

export function removeRestartPolicy(store: ObjectStore): void {
  for (const [, resource] of RESOURCES) {
    for (const object of store.opaque(resource).all()) store.opaque(resource).remove(object);
  }
}

export function hasRestartPolicy(store: ObjectStore): boolean {
  return RESOURCES.every(([, resource]) => store.opaque(resource).all().length > 0);
}
