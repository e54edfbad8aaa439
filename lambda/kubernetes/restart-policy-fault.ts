import { isDeepStrictEqual } from 'node:util';
import type { ApiClient } from './api-client.js';
import { POLICY_RESOURCES, type PolicyManifest, restartPolicyManifests } from './restart-policy.js';

/** These only change what is said or logged of a refusal. */
const WORDING_FIELDS = new Set(['message', 'messageExpression', 'reason', 'auditAnnotations']);
/** What the API server fills in. */
const DEFAULTS: Readonly<Record<string, unknown>> = {
  matchPolicy: 'Equivalent',
  scope: '*',
  namespaceSelector: {},
  objectSelector: {},
  matchResources: {},
};
const UNREADABLE = 'may not be read';

interface Stored {
  readonly metadata?: { readonly deletionTimestamp?: string };
  readonly spec?: Readonly<Record<string, unknown>>;
}

export interface PolicyFault {
  readonly message: string;
  /** RBAC refused the read, so the policy may well be in force. */
  readonly isUnreadable: boolean;
}

/** Throws when the server cannot answer just now, since a fault would have a single replica evicted. */
export async function findRestartPolicyFault(api: ApiClient, namespace: string): Promise<PolicyFault | undefined> {
  for (const manifest of restartPolicyManifests(namespace)) {
    const fault = await findFault(api, manifest);
    if (fault !== undefined)
      return {
        message: `The ${manifest.kind} ${manifest.metadata.name} ${fault}.`,
        isUnreadable: fault === UNREADABLE,
      };
  }
  return undefined;
}

async function findFault(api: ApiClient, printed: PolicyManifest): Promise<string | undefined> {
  const path = `/apis/${printed.apiVersion}/${POLICY_RESOURCES[printed.kind]}/${printed.metadata.name}`;
  const { status, body } = await api.read({ method: 'GET', path }, [403, 404]);
  if (status === 403) return UNREADABLE;
  if (status === 404) return 'is missing';
  const { metadata, spec = {} } = body as Stored;
  if (metadata?.deletionTimestamp !== undefined) return 'is being deleted';
  const [actual, expected] = [substanceOf(spec), substanceOf(printed.spec)];
  const altered = Object.keys({ ...expected, ...actual }).filter(
    (field) => !isDeepStrictEqual(actual[field], expected[field]),
  );
  return altered.length === 0 ? undefined : `differs from what \`ebbtide rbac\` prints, in ${altered.join(', ')}`;
}

/** A field that is not known here is kept, since it may narrow the policy. */
function substanceOf(spec: object): Readonly<Record<string, unknown>> {
  const text = JSON.stringify(spec);
  return JSON.parse(text, (field, value: unknown) => {
    if (WORDING_FIELDS.has(field) || isDeepStrictEqual(value, DEFAULTS[field])) return undefined;
    // `Audit` beside `Deny` only logs.
    return field === 'validationActions' && Array.isArray(value) ? value.includes('Deny') : value;
  }) as Record<string, unknown>;
}
