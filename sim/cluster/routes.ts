import type { ApiObject } from './objects.js';

export interface Route {
  readonly resource: string;
  readonly namespace: string | undefined;
  readonly name: string | undefined;
  readonly subresource: string | undefined;
  readonly query: URLSearchParams;
}

const PATH = /^\/(?:api\/v1|apis\/[^/]+\/v1)(?:\/namespaces\/([^/]+)(?=\/))?\/([^/]+)(?:\/([^/]+))?(?:\/([^/]+))?$/;

export function parseRoute(pathAndQuery: string): Route {
  const [path = '', query] = pathAndQuery.split('?');
  const [, namespace, resource = '', name, subresource] = PATH.exec(path) ?? [];
  return { resource, namespace, name, subresource, query: new URLSearchParams(query) };
}

export function keyIn(route: Route): string {
  return [route.namespace, route.name].filter((part) => part !== undefined).join('/');
}

/** Whether an object is in the route's namespace and passes its field selector. */
export function selectorOf(route: Route): (object: ApiObject) => boolean {
  const terms = (route.query.get('fieldSelector')?.split(',') ?? []).map((term) => {
    const [field = '', operator, value] = term.split(/(!?=)=?/);
    const [section = '', property = ''] = field.split('.');
    return { section, property, isNegated: operator === '!=', value };
  });
  return (object) =>
    (route.namespace === undefined || object.metadata.namespace === route.namespace) &&
    terms.every(({ section, property, isNegated, value }) => {
      const sections = object as unknown as Record<string, Record<string, unknown> | undefined>;
      return ((sections[section]?.[property] ?? '') === value) !== isNegated;
    });
}
