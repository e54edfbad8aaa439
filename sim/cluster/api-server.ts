import type { KubernetesReply, KubernetesRequest, WatchEvent } from '../../lambda/kubernetes/transport.js';
import { HOUR_MS } from '../../lambda/model/time.js';
import { ClusterClocks } from './clocks.js';
import type { Collection } from './collection.js';
import { putDeployment } from './deployments.js';
import { evict, type Eviction } from './eviction.js';
import { eventsSince, EXPIRED, Lister } from './lists.js';
import { mergePatch } from './merge-patch.js';
import { failure, keyOf, withMetadata, type ApiObject, type DeploymentObject, type Reply } from './objects.js';
import { keyIn, type Route } from './routes.js';
import type { ObjectStore } from './store.js';

export const CONFLICT = failure(409, 'Conflict', 'the object has been modified; please apply your changes again');

const NOT_SERVED = failure(404, 'NotFound', 'the server could not find the requested resource');
const VERSION = {
  major: '1',
  minor: '34',
  emulationMajor: '1',
  emulationMinor: '34',
  gitVersion: 'v1.34.1-eks-3cfe0ce',
};

/** The Kubernetes API over an object store. */
export class ApiServer {
  readonly lister: Lister;
  readonly clocks: ClusterClocks;
  /** The API groups for which the caller's RBAC has no rule. */
  readonly forbiddenGroups = new Set<string>();
  /** As a webhook or a proxy can: a reply from here takes the place of the request's effect. */
  intercept: ((method: KubernetesRequest['method'], route: Route) => KubernetesReply | undefined) | undefined;

  constructor(readonly store: ObjectStore) {
    this.lister = new Lister(store);
    this.clocks = new ClusterClocks(store);
    for (const name of ['default', 'kube-system']) {
      store.opaque('namespaces').put({ metadata: { name, labels: { 'kubernetes.io/metadata.name': name } } });
    }
    const events = store.opaque('events');
    events.onChange(({ after }) => {
      if (after === undefined) return;
      store.clock.schedule(HOUR_MS, () => {
        events.remove(after);
      });
    });
  }

  answer(method: KubernetesRequest['method'], route: Route, body: unknown): KubernetesReply {
    const reply = this.intercept?.(method, route) ?? this.refusalOf(route) ?? this.perform(method, route, body);
    return { ...reply, body: this.clocks.asServed(reply.body), dateMs: this.clocks.dateMs() };
  }

  /** Authorization comes first, so a resource that is not served is forbidden too. */
  private refusalOf({ group, version, resource }: Route): KubernetesReply | undefined {
    if (this.forbiddenGroups.has(group)) {
      const message = `${resource}.${group} is forbidden: User "ebbtide" cannot list resource "${resource}" in API group "${group}" at the cluster scope`;
      return failure(403, 'Forbidden', message);
    }
    return version === '' || (version === 'v1' && this.store.served(resource)) ? undefined : NOT_SERVED;
  }

  private perform(method: KubernetesRequest['method'], route: Route, body: unknown): Reply {
    if (route.resource === 'version') return { status: 200, body: VERSION };
    const collection = this.store.served(route.resource);
    if (collection === undefined) return NOT_SERVED;
    if (route.name === undefined) {
      return method === 'POST'
        ? this.create(collection, route, body as ApiObject)
        : this.lister.list(collection, route);
    }
    const object = collection.get(keyIn(route));
    if (object === undefined) return failure(404, 'NotFound', `${route.resource} "${route.name}" not found`);
    if (method === 'GET') return { status: 200, body: object };
    if (route.subresource === 'eviction') return evict(this.store, keyIn(route), body as Eviction);
    const changed = (method === 'PATCH' ? mergePatch(object, body) : body) as ApiObject;
    const expected = changed.metadata.resourceVersion;
    if (expected !== undefined && expected !== object.metadata.resourceVersion) return CONFLICT;
    if (route.resource === 'deployments')
      return { status: 200, body: putDeployment(this.store, changed as DeploymentObject) };
    return { status: 200, body: collection.put(withMetadata(changed, { namespace: route.namespace })) };
  }

  /** What changed since the route's resourceVersion, and a bookmark. The server ends the watch there. */
  watch(route: Route): WatchEvent[] {
    const refusal = this.intercept?.('GET', route) ?? this.refusalOf(route);
    if (refusal) return [{ type: 'ERROR', object: refusal.body, retryAfterMs: refusal.retryAfterMs }];
    const collection = this.store.served(route.resource);
    const events = collection && eventsSince(collection, route, Number(route.query.get('resourceVersion')));
    if (events === undefined) return [{ type: 'ERROR', object: EXPIRED.body }];
    const metadata = { resourceVersion: String(this.store.revisions.latest) };
    const served = events.map(({ type, object }) => ({ type, object: this.clocks.asServed(object) }));
    return [...served, { type: 'BOOKMARK', object: { metadata } }];
  }

  private create(collection: Collection<ApiObject>, route: Route, body: ApiObject): Reply {
    const { name, generateName = '' } = body.metadata as { name?: string; generateName?: string };
    const object = withMetadata(body, {
      name: name ?? `${generateName}${this.store.revisions.latest}`,
      namespace: route.namespace,
    });
    if (collection.get(keyOf(object))) return failure(409, 'AlreadyExists', `"${keyOf(object)}" already exists`);
    return { status: 201, body: collection.put(object) };
  }
}
