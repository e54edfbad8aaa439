import { describe, expect, it } from 'vitest';
import { node, type RawObject } from '../support/objects.js';
import { group, minutesFromNow, planFor, timestamp } from '../support/planning.js';

const groups = [group('general', { instances: ['n1'] })];

function lease(minutesAgo: number): RawObject {
  const spec = { holderIdentity: 'ca-0', renewTime: timestamp(-minutesAgo), leaseDurationSeconds: 15 };
  return {
    apiVersion: 'coordination.k8s.io/v1',
    kind: 'Lease',
    metadata: { namespace: 'kube-system', name: 'cluster-autoscaler' },
    spec,
  };
}

describe('standing down', () => {
  it('when the kube-system UID changes, and learns nothing from that cluster', () => {
    const { memory } = planFor({ objects: [node('n1')], groups });
    const other = { apiVersion: 'v1', kind: 'Namespace', metadata: { name: 'kube-system', uid: 'other' } };
    const result = planFor({ objects: [other], groups, memory, nowMs: minutesFromNow(30) });
    expect(result.plan.standDown?.reason).toBe('WrongCluster');
    expect(result.memory).toEqual(memory);
  });

  it.each([
    [60, 'WrongCluster'],
    [1, undefined],
  ])('on first contact with no Node for an instance %i minutes old: %s', (minutes, reason) => {
    const machines = { 'i-n1': { launchedAtMs: minutesFromNow(-minutes), state: 'running' as const } };
    const { plan } = planFor({ objects: [node('stranger')], groups, machines });
    expect([plan.standDown?.reason, plan.unregisteredRemovals]).toEqual([reason, []]);
  });

  it.each([
    [0.1, 'OtherAutoscaler'],
    [1, 'OtherAutoscaler'],
    [1.5, undefined],
  ])("with Cluster Autoscaler's lease renewed %d minutes ago: %s", (minutesAgo, reason) => {
    expect(planFor({ objects: [node('n1'), lease(minutesAgo)], groups }).plan.standDown?.reason).toBe(reason);
  });

  it('when the lease was fresh as the reads began, however long they took', () => {
    const { plan } = planFor({ objects: [node('n1'), lease(3)], groups, readAtMs: minutesFromNow(-3) });
    expect(plan.standDown?.reason).toBe('OtherAutoscaler');
  });

  it('while paused, with the reason', () => {
    const { plan } = planFor({ objects: [node('n1')], groups, pause: { scope: 'all', sinceMs: 0, reason: 'upgrade' } });
    expect(plan.standDown).toMatchObject({ reason: 'Paused', message: expect.stringContaining('upgrade') });
  });
});
