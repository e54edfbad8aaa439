import { describe, expect, test } from 'vitest';
import { convertController } from '../../lambda/kubernetes/convert/controllers.js';
import { KINDS } from '../../lambda/kubernetes/convert/kinds.js';
import { clusterOf } from '../support/objects.js';

const DESIRED = 'deployment.kubernetes.io/desired-replicas';
const OPT_OUT = { annotations: { 'ebbtide/restart': 'false' } };
const WEB = { apiVersion: 'apps/v1', kind: 'Deployment', name: 'web', uid: 'u', controller: true };
const ROLLED_OUT = { observedGeneration: 3, replicas: 1, updatedReplicas: 1, availableReplicas: 1 };

const replicaSet = (metadata = {}, spec = {}) => ({
  apiVersion: 'apps/v1',
  kind: 'ReplicaSet',
  metadata: { name: 'web-1', ownerReferences: [WEB], ...metadata },
  spec,
});
const deployment = ({ metadata = {}, spec = {}, status = {} } = {}) => ({
  apiVersion: 'apps/v1',
  kind: 'Deployment',
  metadata: { name: 'web', generation: 3, resourceVersion: '7', ...metadata },
  spec,
  status: { ...ROLLED_OUT, ...status },
});
const converted = (fields?: object) => KINDS.Deployment.convert(deployment(fields));

describe('a ReplicaSet', () => {
  test.each([
    ['4', 4],
    ['0', 0],
    ['many', undefined],
    ['', undefined],
  ])('has its owner, and the desired replicas "%s"', (text, ownerReplicas) => {
    expect(convertController('ReplicaSet', replicaSet({ annotations: { [DESIRED]: text } }))).toMatchObject({
      owner: { kind: 'Deployment', name: 'web', uid: 'u' },
      ownerReplicas,
    });
  });

  test('that was orphaned keeps the annotation, which then means nothing', () => {
    const orphan = replicaSet({ ownerReferences: [], annotations: { [DESIRED]: '4' } });
    expect(convertController('ReplicaSet', orphan)).toMatchObject({ owner: undefined, ownerReplicas: undefined });
  });

  test('opts out on itself or on its template', () => {
    const all = [replicaSet(OPT_OUT), replicaSet({}, { template: { metadata: OPT_OUT } }), replicaSet()];
    expect(all.map((raw) => convertController('ReplicaSet', raw).optsOutOfRestart)).toEqual([true, true, undefined]);
  });

  test("in files takes its Deployment's replicas, unless it states them", () => {
    const { controllers } = clusterOf(
      replicaSet(),
      deployment({ spec: { replicas: 5 } }),
      replicaSet({ name: 'stated', annotations: { [DESIRED]: '4' } }),
      replicaSet({ namespace: 'elsewhere' }),
      replicaSet({ name: 'custom', ownerReferences: [{ ...WEB, apiVersion: 'example.com/v1' }] }),
    );
    expect(controllers?.map(({ ownerReplicas }) => ownerReplicas)).toEqual([5, 4, undefined, undefined]);
    expect(clusterOf(deployment()).controllers).toBeUndefined();
  });
});

test("an operator's StatefulSet is a workload of its own", () => {
  expect(convertController('StatefulSet', replicaSet()).owner).toBeUndefined();
});

describe('a Deployment', () => {
  test('with every default can be restarted', () => {
    expect(converted()).toEqual({
      namespace: 'default',
      name: 'web',
      resourceVersion: '7',
      generation: 3,
      replicas: 1,
      hasOwner: false,
      isPaused: false,
      isRolledOut: true,
      hasOldPods: false,
      startsSuccessorFirst: true,
      optsOutOfRestart: false,
    });
  });

  test.each([
    [{ metadata: { ownerReferences: [{ kind: 'App', name: 'a' }] } }, { hasOwner: true }],
    [{ spec: { paused: true } }, { isPaused: true }],
    [{ metadata: OPT_OUT }, { optsOutOfRestart: true }],
    [{ spec: { template: { metadata: OPT_OUT } } }, { optsOutOfRestart: true }],
    [{ spec: { template: { metadata: { annotations: { 'ebbtide/restarted-for': 'r' } } } } }, { restartedFor: 'r' }],
    [{ spec: { strategy: { type: 'Recreate' } } }, { startsSuccessorFirst: false }],
    [{ status: { observedGeneration: 2 } }, { isRolledOut: false }],
    [{ status: { replicas: 2 } }, { isRolledOut: false, hasOldPods: true }],
    [{ status: { updatedReplicas: undefined } }, { isRolledOut: false, hasOldPods: true }],
    [{ status: { availableReplicas: undefined } }, { isRolledOut: false }],
    [{ metadata: { deletionTimestamp: '2026-06-01T00:00:00Z' } }, { isRolledOut: false }],
  ])('with %j is %j', (fields, expected) => {
    expect(converted(fields)).toMatchObject(expected);
  });

  test.each([
    [3, {}, true],
    [4, {}, false],
    [1, { maxUnavailable: '99%' }, true],
    [1, { maxUnavailable: '100%' }, false],
    [1, { maxUnavailable: 1 }, false],
    [1, { maxUnavailable: 0, maxSurge: '1%' }, true],
    [1, { maxSurge: 0 }, false],
    [1, { maxSurge: '0%' }, false],
  ])('of %i, rolling with %j, starts the successor first: %s', (replicas, rollingUpdate, expected) => {
    expect(converted({ spec: { replicas, strategy: { rollingUpdate } } }).startsSuccessorFirst).toBe(expected);
  });

  test('is set aside, and never restarted, when a limit is malformed', () => {
    expect(converted({ spec: { strategy: { rollingUpdate: { maxSurge: 'half' } } } })).toMatchObject({
      setAside: { name: 'web', problem: 'maxSurge must be a whole number or a percentage, not "half"' },
      startsSuccessorFirst: false,
    });
  });
});
