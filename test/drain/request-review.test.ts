import { describe, expect, it } from 'vitest';
import { defaultSettings } from '../../lambda/config/defaults.js';
import { isRefusal, reviewRequest } from '../../lambda/drain/request-review.js';
import type { Consent, DeletionRecord } from '../../lambda/model/record.js';
import {
  budget,
  clusterOf,
  namespace,
  node,
  pod,
  replicaSet,
  type NodeOptions,
  type PodOptions,
  type RawObject,
} from '../support/objects.js';
import { aged, group, NOW_MS, record, timestamp, type GroupOptions } from '../support/planning.js';

interface Situation {
  objects?: RawObject[];
  instances?: GroupOptions['instances'];
  records?: DeletionRecord[];
  own?: NodeOptions;
  consent?: Consent;
}

/** The refusal of a request to drain n1, or undefined. */
function refusalOf({ objects = [], instances = ['n0', 'n1'], records = [], own, consent = {} }: Situation) {
  const cluster = clusterOf(node('n1', own), node('n0'), objects);
  const groups = [group('other', { instances: ['n9'] }), group('general', { instances })];
  const target = cluster.nodes.find(({ name }) => name === 'n1')!;
  const review = reviewRequest({ cluster, groups, records }, target, consent, defaultSettings('demo'), NOW_MS);
  return isRefusal(review) ? review : undefined;
}

describe('a request to drain a node', () => {
  it.each<[string, Situation]>([
    ['in no group that Ebbtide manages', { instances: ['n0'] }],
    ['is Standby', { instances: ['n0', { node: 'n1', lifecycleState: 'Standby' }] }],
    ['still being undone', { records: [record('n1', { phase: 'cancelling' })] }],
    ['being removed already', { records: [record('n1')] }],
  ])('is refused as %s', (message, situation) => {
    expect(refusalOf(situation)?.message).toContain(message);
  });

  it.each([false, true])('that is set aside is accepted with --disrupt alone: %s', (disrupts) => {
    const own = { status: { allocatable: { cpu: '10e399' } } };
    expect(refusalOf({ own, consent: { disrupts } })?.message).toEqual(
      disrupts ? undefined : expect.stringContaining('set aside'),
    );
  });

  it('names the cluster, so that the drain acts in no other', () => {
    const cluster = clusterOf(namespace('kube-system'), node('n1'));
    const snapshot = { cluster, groups: [group('general', { instances: ['n1'] })], records: [] };
    const review = reviewRequest(snapshot, cluster.nodes[0]!, {}, defaultSettings('demo'), NOW_MS);
    expect(review).toMatchObject({ record: { clusterUid: expect.stringContaining('kube-system') } });
  });

  it("is not refused for another node's drain or pods", () => {
    const objects = [pod('bare', { node: 'n0', owner: null })];
    expect(refusalOf({ objects, records: [record('n0')] })).toBeUndefined();
  });
});

describe('a request to drain a node whose pod is under a spent budget', () => {
  const labels = { app: 'web' };
  const unready = { status: { conditions: [{ type: 'Ready', status: 'False' }] } };
  const starting = { ...unready, ...aged(1) };
  const ending = { deletedAt: timestamp(1) };
  const stale = { metadata: { generation: 2 }, status: { observedGeneration: 1 } };

  it.each<[string, boolean, PodOptions[], number, object?]>([
    ['a sibling is starting', true, [starting], 1],
    ['a sibling is ending', true, [ending], 1],
    ['the budget has yet to be processed', true, [], 1, stale],
    ['a new sibling is Ready, and counted already', false, [aged(1)], 1],
    ['a sibling has long been unready', false, [unready], 1],
    ['a pod under no budget is starting', false, [{ ...starting, labels: {} }], 1],
    [
      'two are lacking, and one sibling is starting and one ended as it started',
      false,
      [starting, { ...starting, ...ending }],
      2,
    ],
    ['two are lacking, and one sibling is ending and one starting', false, [starting, ending], 2],
  ])('when %s is accepted: %s', (_when, isAccepted, siblings, desiredHealthy, fields = {}) => {
    const objects = [
      pod('another-0', { node: 'n1' }),
      pod('web-0', { node: 'n1', labels }),
      ...siblings.map((options, index) => pod(`web-${index + 1}`, { node: 'n0', labels, ...options })),
      replicaSet('web', 3),
      replicaSet('another'),
      budget('web', labels, 0, { status: { currentHealthy: 1, desiredHealthy }, ...fields }),
    ];
    const reasons = refusalOf({ objects })?.blockers.map(({ reason }) => reason);
    expect(reasons).toEqual(isAccepted ? undefined : ['NotEnoughPdb']);
  });
});
