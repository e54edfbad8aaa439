import { describe, expect, it } from 'vitest';
import { controller, node, pod, type PodOptions } from '../support/objects.js';
import { AT_ONCE, group, planFor, usedNode, type Situation } from '../support/planning.js';

const SAFE = { 'cluster-autoscaler.kubernetes.io/safe-to-evict': 'true' };

function owned(apiVersion: string, kind: string, options: PodOptions = {}) {
  const ownerReferences = [{ apiVersion, kind, name: 'db', uid: 'uid-db', controller: true }];
  return pod('db-0', { node: 'n1', ...options, metadata: { ownerReferences } });
}

function planWith(objects: Situation['objects']) {
  return planFor({
    objects: [usedNode('busy', '3'), controller('ReplicaSet', 'on-busy'), node('n1'), ...objects],
    groups: [group('general', { instances: ['n1'] })],
    flags: AT_ONCE,
  });
}

describe('a custom controller with the kind of a built-in one', () => {
  it.each([
    ['apps.kruise.io/v1beta1', 'StatefulSet'],
    ['batch.volcano.sh/v1alpha1', 'Job'],
  ])('%s %s is custom, and is not looked for among the built-in ones', (apiVersion, kind) => {
    expect(planWith([owned(apiVersion, kind)]).node('n1').blockers[0]).toMatchObject({
      reason: 'NotReplicated',
      message: expect.stringContaining(apiVersion.split('/')[0]!),
    });
    expect(planWith([owned(apiVersion, kind, { annotations: SAFE })]).drained).toEqual(['n1']);
  });

  it('is not mistaken for a built-in one of the same name', () => {
    const set = controller('StatefulSet', 'db');
    expect(planWith([set, owned('apps/v1', 'StatefulSet')]).drained).toEqual(['n1']);
    expect(planWith([set, owned('apps.kruise.io/v1beta1', 'StatefulSet')]).keeping('n1')).toEqual(['NotReplicated']);
  });

  it('still runs DaemonSet pods, which keep no node', () => {
    expect(planWith([owned('apps.kruise.io/v1alpha1', 'DaemonSet')]).node('n1').state).toBe('idle');
  });
});
