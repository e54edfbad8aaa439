import { describe, expect, it } from 'vitest';
import { checkHooks } from '../../cli/doctor/hooks.js';
import { checkRestartPolicy } from '../../cli/doctor/restart-policy.js';
import { defaultSettings } from '../../lambda/config/defaults.js';
import { ApiClient } from '../../lambda/kubernetes/api-client.js';
import { restartPolicyManifests } from '../../lambda/kubernetes/restart-policy.js';
import { json, manualClock, serve, transportTo } from '../kubernetes/support.js';

describe('the restart policy', () => {
  const [policy, binding] = restartPolicyManifests('kube-system');

  it.each([
    [{}, true, 200, 'ok', /nothing of a Deployment but/],
    [{}, false, 404, 'warning', /is missing\. Single replicas are evicted/],
    [{}, true, 404, 'failed', /is missing\. Nothing confines/],
    [{}, true, 403, 'warning', /^Not checked/],
    [{ dryRun: true }, false, 404, 'ok', /restarts nothing/],
    [{ restartSingleReplicas: false }, false, 404, 'ok', /restarts nothing/],
    [{ restartSingleReplicas: false }, true, 404, 'failed', /rbac --restart-single-replicas=false \|/],
  ])('with %j, the right %s and the policy answered %i is %s', async (settings, allowed, code, status, words) => {
    const { url } = await serve(({ method, url: { pathname } }, response) => {
      if (method === 'POST') json(response, 201, { status: { allowed } });
      else json(response, code, pathname.includes('bindings') ? binding : policy);
    });
    const api = new ApiClient(transportTo(url), manualClock());
    const check = await checkRestartPolicy(api, { ...defaultSettings(), ...settings });
    expect(check.status).toBe(status);
    expect(`${check.message} ${check.fix}`).toMatch(words);
  });
});

describe('lifecycle hooks', () => {
  const settings = { lifecycleHookNames: ['drain'] };
  const checksOf = (hooks: Record<string, string[]>) =>
    checkHooks(
      { listTerminationHooks: async (group) => hooks[group] },
      Object.keys(hooks).map((name) => ({ name })),
      settings,
    );

  it('pass when the settings name them all', async () => {
    expect(await checksOf({ a: ['drain'], b: [] })).toMatchObject([{ status: 'ok' }]);
  });

  it("of others are named once each, and EKS's own is no warning", async () => {
    expect(await checksOf({ a: ['drain', 'backup'], b: ['backup', 'Terminate-LC-Hook'] })).toMatchObject([
      {
        status: 'warning',
        message: expect.stringContaining('backup, on a, b'),
        fix: expect.stringContaining('--lifecycle-hook=backup'),
      },
      { status: 'ok', message: expect.stringContaining('Terminate-LC-Hook, on b') },
    ]);
  });

  it('that may not be listed are a warning', async () => {
    const account = { listTerminationHooks: () => Promise.reject(new Error('AccessDenied')) };
    expect(await checkHooks(account, [{ name: 'a' }], settings)).toMatchObject([
      { status: 'warning', message: 'Not checked. AccessDenied' },
    ]);
  });
});
