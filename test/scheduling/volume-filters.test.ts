import { describe, expect, test } from 'vitest';
import {
  claim,
  csiNode,
  HOSTNAME,
  node,
  pod,
  storageClass,
  volume,
  volumeAttachment,
  ZONE,
} from '../support/objects.js';
import { simulate, verdicts } from './support.js';

const NODES = [node('a', { zone: 'a' }), node('b', { zone: 'b' })];
const USER = pod('p', { claims: ['data'] });
const bound = (name: string, options = {}) => [claim(name, { volume: name, ...options }), volume(name)];
const LOCAL = storageClass('gp3', { provisioner: 'kubernetes.io/no-provisioner' });

test.each([
  ['ClaimMissing', []],
  ['ClaimLost', bound('data', { status: { phase: 'Lost' } })],
  ['ClaimDeleting', bound('data', { metadata: { deletionTimestamp: '2026-01-01T00:00:00Z' } })],
  ['VolumeMissing', [claim('data', { volume: 'gone' })]],
  ['ClaimUnbound', [claim('data')]],
  ['ClaimUnbound', [claim('data'), storageClass('gp3', { volumeBindingMode: 'Immediate' })]],
])('%s keeps the pod off every node', (reason, objects) => {
  expect(verdicts(NODES, objects, USER)).toEqual([reason, reason]);
});

test.each([
  [[{ kind: 'Pod', name: 'p', controller: true }], 'fits'],
  [[{ kind: 'Pod', name: 'p', uid: 'an-earlier-pod', controller: true }], 'ClaimNotOwned'],
  [[], 'ClaimNotOwned'],
])('an ephemeral claim owned by %j: %s', (ownerReferences, verdict) => {
  const subject = pod('p', { spec: { volumes: [{ name: 'scratch', ephemeral: {} }] } });
  const scratch = claim('p-scratch', { metadata: { ownerReferences } });
  expect(verdicts(node('a'), storageClass(), scratch, subject)).toEqual([verdict]);
});

test.each([
  [{ on: { [ZONE]: 'a' } }, 'VolumeNodeAffinity'],
  [{ labels: { [ZONE]: 'a__c' } }, 'VolumeZone'],
  [{ labels: { 'failure-domain.beta.kubernetes.io/zone': 'a' } }, 'VolumeZone'],
])('a volume with %j ties its pod to zone a', (options, reason) => {
  expect(verdicts(NODES, claim('data', { volume: 'v' }), volume('v', options), USER)).toEqual(['fits', reason]);
});

describe('claims that wait for their pod', () => {
  test('are provisioned only in allowed topologies', () => {
    const allowedTopologies = [{ matchLabelExpressions: [{ key: ZONE, values: ['b'] }] }];
    const objects = [storageClass('gp3', { allowedTopologies }), claim('data')];
    expect(verdicts(NODES, objects, USER)).toEqual(['VolumeBinding', 'fits']);
  });

  test('hold to their selected node, until they are bound', () => {
    const selected = { selectedNode: 'a' };
    expect(verdicts(NODES, storageClass(), claim('data', selected), USER)).toEqual(['fits', 'VolumeBinding']);
    expect(verdicts(NODES, storageClass(), bound('data', selected), USER)).toEqual(['fits', 'fits']);
  });

  test.each([
    { size: '5Gi' },
    { storageClass: 'other' },
    { spec: { volumeMode: 'Block' } },
    { spec: { accessModes: ['ReadOnlyMany'] } },
    { spec: { claimRef: { name: 'another' } } },
    { status: { phase: 'Released' } },
  ])('do not take an existing volume with %j', (options) => {
    const volumes = [
      volume('good', { on: { [HOSTNAME]: 'a' } }),
      volume('bad', { on: { [HOSTNAME]: 'b' }, ...options }),
    ];
    expect(verdicts(NODES, LOCAL, volumes, claim('data'), USER)).toEqual(['fits', 'VolumeBinding']);
  });

  test('take a volume from later pods, until the placement is rolled back', () => {
    const rival = [claim('other'), pod('q', { claims: ['other'] })];
    const { simulation, podNamed } = simulate(NODES, LOCAL, volume('only'), claim('data'), USER, rival);
    const checkpoint = simulation.checkpoint();
    simulation.place(podNamed('p'), 'a');
    expect(simulation.fits(podNamed('q'), 'b')).toBe(false);
    simulation.rollback(checkpoint);
    expect(simulation.fits(podNamed('q'), 'b')).toBe(true);
  });
});

test('a claim that is mounted twice gives back every volume that it took', () => {
  const twice = pod('p', { claims: ['data', 'data'] });
  const { simulation, podNamed } = simulate(NODES, LOCAL, volume('v'), volume('w'), claim('data'), twice);
  simulation.place(podNamed('p'), 'a');
  simulation.unplace(podNamed('p'), 'a');
  expect(simulation.fits(podNamed('p'), 'a')).toBe(true);
});

describe('attach limits', () => {
  const limited = [node('a'), csiNode('a', 1), ...bound('data'), ...bound('other')];

  test.each([
    ['nothing', [], 'fits'],
    ['another volume', [pod('x', { node: 'a', claims: ['other'] })], 'VolumeAttachLimit'],
    ['the same volume', [pod('x', { node: 'a', claims: ['data'] })], 'fits'],
    ['an attachment that outlived its pod', [volumeAttachment('other', 'a')], 'VolumeAttachLimit'],
    [
      'a claim yet to be provisioned',
      [storageClass(), claim('new'), pod('x', { node: 'a', claims: ['new'] })],
      'VolumeAttachLimit',
    ],
  ])('the one slot holds %s', (_, objects, verdict) => {
    expect(verdicts(limited, objects, USER)).toEqual([verdict]);
  });

  test('an attachment leaves with its pod', () => {
    const holder = [pod('x', { node: 'a', claims: ['other'] }), volumeAttachment('other', 'a')];
    const { simulation, podNamed } = simulate(limited, holder, USER);
    simulation.unplace(podNamed('x'), 'a');
    expect(simulation.fits(podNamed('p'), 'a')).toBe(true);
  });
});

test('a ReadWriteOncePod claim serves one pod, and moves with it', () => {
  const objects = [...bound('data', { accessMode: 'ReadWriteOncePod' }), pod('x', { node: 'a', claims: ['data'] })];
  expect(verdicts(NODES, objects, USER)).toEqual(['ClaimInUse', 'ClaimInUse']);
  const { simulation, podNamed } = simulate(NODES, objects);
  simulation.unplace(podNamed('x'), 'a');
  expect(simulation.fits(podNamed('x'), 'b')).toBe(true);
});

test("a moved pod's ephemeral volume is made anew, so its zone does not tie the pod", () => {
  const mover = pod('p', { node: 'a', spec: { volumes: [{ name: 'scratch', ephemeral: {} }] } });
  const storage = [storageClass(), claim('p-scratch', { volume: 'v' }), volume('v', { on: { [ZONE]: 'a' } })];
  const { simulation, podNamed } = simulate(NODES, storage, mover);
  simulation.unplace(podNamed('p'), 'a');
  expect(simulation.fits(podNamed('p'), 'b')).toBe(true);
});

test.each([
  [{ awsElasticBlockStore: { volumeID: 'vol-1', readOnly: true } }, 'DiskConflict'],
  [{ iscsi: { iqn: 'disk' } }, 'DiskConflict'],
  [{ iscsi: { iqn: 'disk', readOnly: true } }, 'fits'],
])('two pods with the inline disk %j: %s', (source, verdict) => {
  const spec = { volumes: [{ name: 'disk', ...source }] };
  expect(verdicts(NODES, pod('x', { node: 'a', spec }), pod('p', { spec }))).toEqual([verdict, 'fits']);
});
