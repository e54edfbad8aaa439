import { afterAll, beforeAll, describe, expect, it, onTestFinished, vi } from 'vitest';
import { rbacManifests } from '../../lambda/kubernetes/rbac.js';
import { restartPolicyManifests } from '../../lambda/kubernetes/restart-policy.js';
import { RESTARTED_FOR_ANNOTATION } from '../../lambda/model/well-known.js';
import type { ClusterPort } from '../../lambda/ports/cluster.js';
import { Admin } from '../../sim/lab/control-plane-admin.js';
import { startControlPlane, type ControlPlane } from '../../sim/lab/control-plane.js';
import { apiObject, portOn } from '../kubernetes/real-server.js';
import { SETTINGS } from '../kubernetes/support.js';

const DEPLOYMENTS = '/apis/apps/v1/namespaces/default/deployments';
const WEB = `${DEPLOYMENTS}/web`;
const REFUSAL = "ValidatingAdmissionPolicy 'ebbtide' with binding 'ebbtide' denied request";
const MERGE = 'application/merge-patch+json';
const STRATEGIC = 'application/strategic-merge-patch+json';
const JSON_PATCH = 'application/json-patch+json';
const APPLY = 'application/apply-patch+yaml';
const [POLICY, BINDING] = restartPolicyManifests(SETTINGS.namespace);

let plane: ControlPlane;
let port: ClusterPort;
const users: Record<string, Admin> = {};

function deployment(name: string, annotations?: object) {
  const template = {
    metadata: { labels: { app: name, tier: 'front' }, annotations },
    spec: { containers: [{ name: 'c', image: 'i', resources: { requests: { cpu: '0.5' } } }] },
  };
  const spec = { selector: { matchLabels: { app: name } }, template };
  return { apiVersion: 'apps/v1', kind: 'Deployment', metadata: { name, labels: { team: 'a' } }, spec };
}

/** Binds a role with every verb on Deployments, so that only the policy can refuse. */
function allRights(subjects: object[]) {
  const [apiGroup, name] = ['rbac.authorization.k8s.io', 'deployer'];
  const rules = [
    { apiGroups: ['apps'], resources: ['deployments', 'deployments/scale', 'deployments/status'], verbs: ['*'] },
  ];
  return [
    apiObject(`${apiGroup}/v1`, 'ClusterRole', name, { rules }),
    apiObject(`${apiGroup}/v1`, 'ClusterRoleBinding', name, {
      roleRef: { apiGroup, kind: 'ClusterRole', name },
      subjects,
    }),
  ];
}

async function accountClient(namespace: string) {
  await plane.admin.apply(apiObject('v1', 'ServiceAccount', `${namespace}/ebbtide`));
  const path = `/api/v1/namespaces/${namespace}/serviceaccounts/ebbtide/token`;
  const { status } = await plane.admin.request<any>('POST', path, { spec: {} });
  return new Admin(plane.server, plane.caPem, status.token);
}

const stored = (path = WEB) => plane.admin.request<any>('GET', path);
const read = async (name: string) => (await port.readDeployment('default', name))!;
const inTemplate = (template: object) => ({ spec: { template } });
const MARK = inTemplate({ metadata: { annotations: { [RESTARTED_FOR_ANNOTATION]: 'r' } } });

function expectRefusal({ status, body }: any) {
  expect(body.message).toContain(REFUSAL);
  expect(status).toBe(403);
}

beforeAll(async () => {
  plane = await startControlPlane();
  port = await portOn(plane);
  await plane.admin.apply(deployment('web', { note: 'n' }));
  users.group = new Admin(plane.server, plane.caPem, plane.ebbtideIdentity.token);
  users.account = await accountClient(SETTINGS.namespace);
  users.namesake = await accountClient('default');
  // The server takes a moment to compile a new policy.
  const probe = async () =>
    expectRefusal(await users.group.send('PATCH', `${WEB}?dryRun=All`, { spec: { replicas: 2 } }));
  await vi.waitFor(probe, 30_000);
});
afterAll(async () => {
  for (const user of Object.values(users)) user.close();
  await plane.stop();
});

describe('with only the printed role', () => {
  it.each([
    ['bare', undefined],
    ['annotated', { note: 'n' }],
  ])('restarts a %s template twice, and undoes that without a trace', async (name, annotations) => {
    await plane.admin.apply(deployment(name, annotations));
    const before = await stored(`${DEPLOYMENTS}/${name}`);
    for (const [index, restartedFor] of ['first', 'second'].entries()) {
      expect(await port.markRestart(await read(name), restartedFor)).toEqual({ outcome: 'patched', message: '' });
      expect(await read(name)).toMatchObject({ restartedFor, generation: index + 2 });
    }
    const { managedFields } = (await stored(`${DEPLOYMENTS}/${name}`)).metadata;
    expect(managedFields.map(({ manager }: any) => manager)).toEqual(['lab', 'ebbtide']);
    expect((await port.markRestart(await read(name), undefined)).outcome).toBe('patched');
    expect((await stored(`${DEPLOYMENTS}/${name}`)).spec).toEqual(before.spec);
  });

  it('leaves alone a Deployment that has changed or gone since it was read', async () => {
    await plane.admin.apply(deployment('racing'));
    const before = await read('racing');
    await plane.admin.request('PATCH', `${DEPLOYMENTS}/racing`, { spec: { paused: true } });
    expect((await port.markRestart(before, 'r')).outcome).toBe('conflict');
    await plane.admin.request('DELETE', `${DEPLOYMENTS}/racing`);
    expect((await port.markRestart(before, 'r')).outcome).toBe('refused');
    expect(await read('racing')).toBeUndefined();
  });

  it('may not change the policy or its binding', async () => {
    for (const object of [POLICY, BINDING]) {
      const path = await plane.admin.pathOf(object);
      expect((await users.group.send('PATCH', path, {})).status).toBe(403);
      expect((await users.group.send('DELETE', path)).status).toBe(403);
    }
  });
});

const OTHER_CHANGES: [string, any][] = [
  ['the image', inTemplate({ spec: { containers: [{ name: 'c', image: 'other' }] } })],
  ['the ServiceAccount', inTemplate({ spec: { serviceAccountName: 'other' } })],
  ['a new template annotation', inTemplate({ metadata: { annotations: { other: 'x' } } })],
  ['a changed template annotation', inTemplate({ metadata: { annotations: { note: 'x' } } })],
  ['a template label', inTemplate({ metadata: { labels: { tier: 'back' } } })],
  ['a template finalizer', inTemplate({ metadata: { finalizers: ['example.com/hold'] } })],
  ['the replicas', { spec: { replicas: 0 } }],
  ['the strategy', { spec: { strategy: { rollingUpdate: { maxUnavailable: 1 } } } }],
  ['a pause', { spec: { paused: true } }],
  ['a label', { metadata: { labels: { team: 'b' } } }],
  ['an annotation', { metadata: { annotations: { other: 'x' } } }],
  ['our annotation on the Deployment itself', { metadata: { annotations: { [RESTARTED_FOR_ANNOTATION]: 'r' } } }],
  ['an owner', { metadata: { ownerReferences: [{ apiVersion: 'v1', kind: 'Pod', name: 'p', uid: 'u' }] } }],
  ['a finalizer', { metadata: { finalizers: ['example.com/hold'] } }],
];

/** The JSON patch that makes the same change as a merge patch. */
function operationsOf(change: any, object: any, path = ''): object[] {
  return Object.entries(change).flatMap(([key, value]) => {
    const here = `${path}/${key.replace('/', '~1')}`;
    const goesDeeper = typeof value === 'object' && !Array.isArray(value) && key in object;
    return goesDeeper ? operationsOf(value, object[key], here) : [{ op: 'add', path: here, value }];
  });
}

/** Sends a change as each kind of patch. The server runs admission on a dry run, and stores nothing. */
async function patchEveryWay(user: Admin, change: any) {
  const applied = {
    ...change,
    apiVersion: 'apps/v1',
    kind: 'Deployment',
    metadata: { ...change.metadata, name: 'web' },
  };
  const path = `${WEB}?dryRun=All&fieldManager=ebbtide`;
  return Promise.all([
    user.send('PATCH', path, change, MERGE),
    user.send('PATCH', path, change, STRATEGIC),
    user.send('PATCH', path, operationsOf(change, await stored()), JSON_PATCH),
    user.send('PATCH', `${path}&force=true`, applied, APPLY),
  ]);
}

describe('with every right on Deployments', () => {
  beforeAll(async () => {
    const accounts = [SETTINGS.namespace, 'default'].map((namespace) => ({
      kind: 'ServiceAccount',
      name: 'ebbtide',
      namespace,
    }));
    await plane.admin.apply(...allRights([{ kind: 'Group', name: 'ebbtide' }, ...accounts]));
    await vi.waitFor(() => users.namesake.request('GET', WEB), 30_000);
    return async () => {
      await plane.admin.apply(...allRights([]));
    };
  });

  describe.each(['group', 'account'])("Ebbtide's %s", (subject) => {
    it('may set the annotation', async () => {
      expect((await patchEveryWay(users[subject], MARK)).map(({ status }) => status)).toEqual([200, 200, 200, 200]);
    });

    it.each(OTHER_CHANGES)('is refused %s, alone or beside the annotation', async (_, change) => {
      (await patchEveryWay(users[subject], change)).forEach(expectRefusal);

      const object = await stored();
      expectRefusal(
        await users[subject].send(
          'PATCH',
          WEB,
          [MARK, change].flatMap((each) => operationsOf(each, object)),
          JSON_PATCH,
        ),
      );
    });

    it.each([
      '/metadata/labels',
      '/metadata/labels/team',
      '/spec/template/metadata/labels/tier',
      '/spec/template/metadata/annotations',
      '/spec/template/metadata/annotations/note',
      '/spec/template/spec/containers/0/resources',
    ])('is refused the removal of %s', async (path) => {
      expectRefusal(await users[subject].send('PATCH', WEB, [{ op: 'remove', path }], JSON_PATCH));
    });

    it('is refused subresources, and every other verb that writes', async () => {
      const [user, before] = [users[subject], await stored()];
      expectRefusal(await user.send('PATCH', `${WEB}/scale`, { spec: { replicas: 0 } }));
      expectRefusal(await user.send('PATCH', `${WEB}/status`, { status: { replicas: 7 } }));
      expectRefusal(await user.send('PUT', WEB, { ...before, spec: { ...before.spec, replicas: 0 } }));
      expectRefusal(await user.send('POST', DEPLOYMENTS, deployment('new')));
      expectRefusal(await user.send('PATCH', `${DEPLOYMENTS}/new?fieldManager=ebbtide`, deployment('new'), APPLY));
      expectRefusal(await user.send('DELETE', WEB));
      expectRefusal(await user.send('DELETE', DEPLOYMENTS));
      expect(await stored()).toEqual(before);
    });
  });

  it.each(OTHER_CHANGES)('other users may change %s', async (_, change) => {
    for (const user of [plane.admin, users.namesake])
      expect((await patchEveryWay(user, change)).map(({ status }) => status)).toEqual([200, 200, 200, 200]);
  });
});

describe('the policy is in force', () => {
  async function alter(object: object, patch: object) {
    const path = await plane.admin.pathOf(object);
    onTestFinished(async () => {
      await plane.admin.send('PATCH', path, { metadata: { finalizers: null } });
      await plane.admin.send('DELETE', path);
      await plane.admin.apply(object);
    });
    await plane.admin.request('PATCH', path, patch);
    return path;
  }

  it("as printed, with the server's defaults filled in", async () => {
    expect(await port.findRestartPolicyFault()).toBeUndefined();
  });

  it('with other wording, or logging as well', async () => {
    const validations = (POLICY.spec.validations as object[]).map((each) => ({ ...each, message: 'No' }));
    await alter(POLICY, { metadata: { labels: { team: 'a' } }, spec: { validations } });
    await alter(BINDING, { spec: { validationActions: ['Audit', 'Deny'], matchResources: {} } });
    expect(await port.findRestartPolicyFault()).toBeUndefined();
  });

  const selector = { matchLabels: { guarded: 'yes' } };
  it.each([
    ['failurePolicy', POLICY, 'Ignore'],
    ['validations', POLICY, (POLICY.spec.validations as object[]).slice(1)],
    ['matchConditions', POLICY, [{ name: 'is-ebbtide', expression: 'false' }]],
    ['matchConstraints', POLICY, { objectSelector: selector }],
    ['paramKind', POLICY, { apiVersion: 'v1', kind: 'ConfigMap' }],
    ['validationActions', BINDING, ['Warn']],
    ['policyName', BINDING, 'other'],
    ['matchResources', BINDING, { namespaceSelector: selector }],
  ])('not with another %s', async (field, object, value) => {
    await alter(object, { spec: { [field]: value } });
    expect(await port.findRestartPolicyFault()).toBe(
      `The ${object.kind} ebbtide differs from what \`ebbtide rbac\` prints, in ${field}.`,
    );
  });

  it.each([POLICY, BINDING])('not once the $kind is deleted', async (object) => {
    const path = await alter(object, { metadata: { finalizers: ['example.com/hold'] } });
    await plane.admin.request('DELETE', path);
    expect(await port.findRestartPolicyFault()).toBe(`The ${object.kind} ebbtide is being deleted.`);
    await plane.admin.request('PATCH', path, { metadata: { finalizers: null } });
    expect(await port.findRestartPolicyFault()).toBe(`The ${object.kind} ebbtide is missing.`);
  });
});

it('loses the right when the roles are applied again with restarts off', async () => {
  const before = await read('web');
  await plane.admin.apply(...rbacManifests({ ...SETTINGS, restartSingleReplicas: false }));
  await expect.poll(() => read('web'), { timeout: 30_000 }).toBeUndefined();
  expect(await port.markRestart(before, 'r')).toMatchObject({
    outcome: 'refused',
    message: expect.stringContaining('cannot patch'),
  });
  expect(await port.findRestartPolicyFault()).toBe('The ValidatingAdmissionPolicy ebbtide may not be read.');
});
