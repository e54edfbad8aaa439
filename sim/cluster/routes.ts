import type { ApiObject, Strings } from './objects.js';

export interface Route {
  /** Empty for the core group. */
  readonly group: string;
  readonly version: string;
  readonly resource: string;
  readonly namespace: string | undefined;
  readonly name: string | undefined;
  readonly subresource: string | undefined;
  readonly query: URLSearchParams;
}

const PATH = /^\/(?:api|apis\/([^/]+))\/([^/]+)(?:\/namespaces\/([^/]+)(?=\/))?\/([^/]+)(?:\/([^/]+))?(?:\/([^/]+))?$/;

/** A path outside the API groups, such as `/version`, is its own resource. */
export function parseRoute(pathAndQuery: string): Route {
  const [path = '', query] = pathAndQuery.split('?');
  const [, group = '', version = '', namespace, resource = path.slice(1), name, subresource] = PATH.exec(path) ?? [];
  return { group, version, resource, namespace, name, subresource, query: new URLSearchParams(query) };
}

export function keyIn(route: Route): string {
  return [route.namespace, route.name].filter((part) => part !== undefined).join('/');
}

/** One of `key`, `!key`, `key=value`, `key!=value`, `key in (a,b)` and `key notin (a,b)`. */
function labelTest(requirement: string): (labels: Strings | undefined) => boolean {
  const parts = /^(!?)([\w./-]+)\s*(?:(!=|==?|in|notin)\s*\(?([^()]*)\)?)?$/.exec(requirement.trim());
  if (parts === null) throw new Error(`The label selector has a malformed requirement: ${requirement}`);
  const [, not, key = '', operator, list] = parts;
  const values = list?.split(',').map((value) => value.trim());
  const isNegated = not === '!' || operator === '!=' || operator === 'notin';
  return (labels) => {
    const value = labels?.[key];
    return (value !== undefined && (values?.includes(value) ?? true)) !== isNegated;
  };
}

/** Whether an object is in the route's namespace and passes its label and field selectors. */
export function selectorOf(route: Route): (object: ApiObject) => boolean {
  const terms = (route.query.get('fieldSelector')?.split(',') ?? []).map((term) => {
    const [field = '', operator, value] = term.split(/(!?=)=?/);
    const [section = '', property = ''] = field.split('.');
    return { section, property, isNegated: operator === '!=', value };
  });
  const labelTests = (route.query.get('labelSelector')?.match(/(?:[^,(]|\([^)]*\))+/g) ?? []).map(labelTest);
  return (object) =>
    (route.namespace === undefined || object.metadata.namespace === route.namespace) &&
    labelTests.every((passes) => passes(object.metadata.labels)) &&
    terms.every(({ section, property, isNegated, value }) => {
      const sections = object as unknown as Record<string, Record<string, unknown> | undefined>;
      return ((sections[section]?.[property] ?? '') === value) !== isNegated;
    });
}
