import { describe, expect, it } from 'vitest';
import { fitsNodes } from '../../lambda/scheduling/explain.js';
import {
  ATTRIBUTES,
  claimingPod,
  claimTemplate,
  device,
  deviceClass,
  DRIVER,
  exactly,
  podUsing,
  request,
  resourceClaim,
  slice,
  taintRule,
  templatePod,
} from '../support/devices.js';
import { clusterOf, node, pod, ZONE } from '../support/objects.js';
import { simulate, verdicts } from './support.js';

const nodes = (count: number) => Array.from({ length: count }, (_, index) => node(`n${index + 1}`));
const judge = (count: number, ...objects) => verdicts(nodes(count), deviceClass(), ...objects);
const wanting = (fields: object) => claimingPod('p', { requests: [request('gpu', fields)] });
const models = (...names: string[]) => names.map((model) => device({ model }));
const IS_A100 = `${ATTRIBUTES}.model == 'a100'`;
const TAINTED = { taints: [{ key: 'repair', effect: 'NoSchedule' }] };

describe('a request for devices', () => {
  it('needs as many free ones as it counts', () => {
    const slices = [slice('n1', 2), slice('n2', 2), slice('n3', 1)];
    expect(judge(4, slices, claimingPod('user', {}, { node: 'n2' }), wanting({ count: 2 }))).toEqual([
      'fits',
      'InsufficientDevices',
      'InsufficientDevices',
      'NoDevicesOfClass',
    ]);
  });

  it('names itself and its selector when that refuses the node', () => {
    const { simulation, podNamed } = simulate(
      nodes(1),
      deviceClass(),
      slice('n1', models('t4', 't4')),
      wanting({ where: IS_A100 }),
    );
    expect(simulation.check(podNamed('p'), 'n1')?.message).toBe(
      `the request gpu of the pod's claim accel wants 1 device of the class ${DRIVER}, and 0 of the node's 2 meet ${IS_A100}`,
    );
  });

  it('for all needs at least one, and every one that it selects', () => {
    const slices = [slice('n1', models('a100', 'a100')), slice('n2', models('t4', 'a100')), slice('n3', models('t4'))];
    const users = ['n1', 'n2'].flatMap((name) => claimingPod(`on-${name}`, {}, { node: name }));
    expect(judge(3, slices, users, wanting({ allocationMode: 'All', where: IS_A100 }))).toEqual([
      'InsufficientDevices',
      'fits',
      'DeviceSelector',
    ]);
  });

  it('with admin access takes devices that are in use, and leaves them free', () => {
    const { simulation, podNamed } = simulate(
      nodes(1),
      deviceClass(),
      slice('n1', 1),
      wanting({ adminAccess: true }),
      claimingPod('other'),
    );
    simulation.place(podNamed('p'), 'n1');
    expect(simulation.fits(podNamed('other'), 'n1')).toBe(true);
    simulation.place(podNamed('other'), 'n1');
    expect(simulation.fits(podNamed('p'), 'n1')).toBe(true);
  });

  it('gives up its first choice when a later request needs that device', () => {
    const requests = [request('any'), request('large', { where: IS_A100 })];
    expect(
      judge(2, slice('n1', models('a100', 't4')), slice('n2', models('a100')), claimingPod('p', { requests })),
    ).toEqual(['fits', 'InsufficientDevices']);
  });

  it('takes the first alternative that the node has, and holds only its devices', () => {
    const firstAvailable = [
      { name: 'large', ...exactly({ where: IS_A100 }) },
      { name: 'pair', ...exactly({ count: 2 }) },
    ];
    const objects = [
      slice('n1', models('t4', 'a100')),
      slice('n2', models('t4', 't4')),
      slice('n3', models('t4')),
      claimingPod('p', { requests: [{ name: 'gpu', firstAvailable }] }),
      claimingPod('other'),
    ];
    expect(judge(3, ...objects)).toEqual(['fits', 'fits', 'DeviceSelector']);
    const { simulation, podNamed } = simulate(nodes(3), deviceClass(), ...objects);
    for (const name of ['n1', 'n2']) simulation.place(podNamed('p'), name);
    expect(['n1', 'n2'].map((name) => simulation.fits(podNamed('other'), name))).toEqual([true, false]);
  });

  it('meets matchAttribute with values of one type', () => {
    const roots = (...values) => values.map((root) => device(root === undefined ? {} : { root }));
    const slices = [
      slice('n1', roots('a', 'b', 'b')),
      slice('n2', roots('a', 'b')),
      slice('n3', roots('1', 1)),
      slice('n4', roots(undefined, undefined)),
    ];
    const claim = { requests: [request('gpu', { count: 2 })], constraints: [{ matchAttribute: `${DRIVER}/root` }] };
    expect(judge(4, slices, claimingPod('p', claim))).toEqual(['fits', ...Array(3).fill('DeviceConstraint')]);
  });

  it('for all stops the scheduler where those devices break its constraint', () => {
    const claim = {
      requests: [request('gpu', { allocationMode: 'All' })],
      constraints: [{ matchAttribute: `${DRIVER}/model` }],
    };
    const judged = (other) =>
      judge(2, slice('n1', models('t4', other)), slice('n2', models('t4')), claimingPod('p', claim));
    expect([judged('t4'), judged('a100')]).toEqual([Array(2).fill('fits'), Array(2).fill('DeviceAllocationError')]);
  });

  it('avoids the taints of slices and rules that it does not tolerate', () => {
    const harmless = { taints: [{ key: 'note', effect: 'None' }] };
    const objects = [
      slice('n1', [device({}, TAINTED)]),
      slice('n2', 1),
      slice('n3', [device({}, harmless)]),
      taintRule('a', { pool: 'n2' }),
      taintRule('c', {}, 'None'),
    ];
    expect(judge(3, objects, wanting({}))).toEqual(['DeviceTaint', 'DeviceTaint', 'fits']);
    expect(judge(3, objects, taintRule('b', undefined), wanting({}))).toEqual(Array(3).fill('DeviceTaint'));
    expect(judge(3, objects, wanting({ tolerations: [{ key: 'repair', operator: 'Exists' }] }))).toEqual([
      'fits',
      'fits',
      'fits',
    ]);
  });
});

describe('a pool', () => {
  const second = { name: '-b', devices: [{ name: 'e0' }] };
  const incomplete = slice('n1', 1, { pool: { resourceSliceCount: 2 } });
  const invalid = slice('n1', [{ name: 'same' }, { name: 'same' }]);

  it('has the devices of all slices of its newest generation', () => {
    const pool = { resourceSliceCount: 2 };
    const slices = [
      slice('n1', 1, { pool }),
      slice('n1', [], { ...second, pool }),
      slice('n2', 2),
      slice('n2', [], { ...second, pool: { generation: 2 } }),
    ];
    expect(judge(2, slices, wanting({ count: 2 }))).toEqual(['fits', 'InsufficientDevices']);
  });

  it('that several nodes reach is used up for all of them', () => {
    const nodeSelector = {
      nodeSelectorTerms: [{ matchExpressions: [{ key: ZONE, operator: 'In', values: ['us-east-1a'] }] }],
    };
    const network = slice('fabric', 1, { nodeName: undefined, nodeSelector });
    const { simulation, podNamed } = simulate(
      nodes(2),
      node('far', { zone: 'us-east-1b' }),
      deviceClass(),
      network,
      wanting({}),
      claimingPod('other'),
    );
    const fitting = () => ['n1', 'n2', 'far'].filter((name) => simulation.fits(podNamed('p'), name));
    const checkpoint = simulation.checkpoint();
    simulation.place(podNamed('other'), 'n1');
    expect(fitting()).toEqual([]);
    simulation.rollback(checkpoint);
    expect(fitting()).toEqual(['n1', 'n2']);
  });

  it('that is incomplete serves until 1.34, and one that is invalid stops every pod until then', () => {
    const newer = node('n3', { status: { nodeInfo: { kubeletVersion: 'v1.35.0-eks-1' } } });
    expect(judge(2, incomplete, slice('n2', 1), wanting({}))).toEqual(['fits', 'fits']);
    expect(judge(2, invalid, slice('n2', 1), wanting({}))).toEqual(Array(2).fill('DeviceAllocationError'));
    for (const broken of [incomplete, invalid])
      expect(judge(2, newer, broken, slice('n2', 1), wanting({}))).toEqual([
        'NoDevicesOfClass',
        'fits',
        'NoDevicesOfClass',
      ]);
  });
});

describe('a selector that fails on a device', () => {
  const slices = [slice('n1', 1), slice('n2', models('a100'))];

  it('keeps the pod off every node, as it stops the scheduler', () => {
    const { simulation, podNamed } = simulate(nodes(2), deviceClass(), slices, wanting({ where: IS_A100 }));
    expect(simulation.check(podNamed('p'), 'n2')?.message).toMatch(
      /the request gpu .* an error on the node n1, since its selector .* fails/,
    );
    expect(simulation.findNode(podNamed('p'), simulation.createPool(['n2']))).toBeUndefined();
  });

  it('does no harm while the scheduler does not reach that device', () => {
    const p = wanting({ where: IS_A100 });
    expect(judge(2, slices, claimingPod('user', {}, { node: 'n1' }), p)[1]).toBe('fits');
    expect(verdicts(node('n1', { cordoned: true }), node('n2'), deviceClass(), slices, p)[1]).toBe('fits');
  });
});

describe('a claim', () => {
  const owner = (name) => ({ metadata: { ownerReferences: [{ kind: 'Pod', name, controller: true }] } });
  it.each([
    ['ResourceClaimMissing', [podUsing('p', 'gone')]],
    ['ResourceClaimMissing', [templatePod('p', 'gone')]],
    ['ResourceClaimDeleting', claimingPod('p', { metadata: { deletionTimestamp: '2026-01-01T00:00:00Z' } })],
    ['ResourceClaimNotOwned', [templatePod('p', 't', 'c'), resourceClaim('c', owner('other'))]],
    ['fits', [templatePod('p', 't', 'c'), resourceClaim('c', owner('p'))]],
    ['fits', [templatePod('p', 't'), claimTemplate('t')]],
    [
      'ResourceClaimFull',
      [
        podUsing('p', 'c'),
        resourceClaim('c', { on: 'n1', reservedFor: Array.from({ length: 256 }, (_, at) => `u${at}`) }),
      ],
    ],
    ['DeviceClassMissing', wanting({ deviceClassName: 'typo' })],
    ['SetAside', wanting({ allocationMode: 'Most' })],
  ])('gives %s (%#)', (reason, objects) => {
    expect(judge(1, slice('n1', 1), objects)).toEqual([reason]);
  });

  it('that pods share is allocated once, and ties them to its node until the last has gone', () => {
    const { simulation, podNamed } = simulate(
      nodes(2),
      deviceClass(),
      slice('n1', 1),
      slice('n2', 1),
      resourceClaim('c'),
      podUsing('p', 'c'),
      podUsing('q', 'c'),
    );
    const reasons = () => ['n1', 'n2'].map((name) => simulation.check(podNamed('q'), name)?.reason);
    simulation.place(podNamed('p'), 'n1');
    expect(reasons()).toEqual([undefined, 'ResourceClaimAllocated']);
    simulation.unplace(podNamed('p'), 'n1');
    expect(reasons()).toEqual([undefined, undefined]);
  });

  it('holds its devices although no pod uses it', () => {
    expect(judge(1, slice('n1', 1), resourceClaim('idle', { on: 'n1' }), wanting({}))).toEqual(['InsufficientDevices']);
  });
});

describe('an extended resource that a class backs', () => {
  const GPU = 'nvidia.com/gpu';
  const backing = deviceClass(DRIVER, { extendedResourceName: GPU });
  const asking = (name) => pod('p', { requests: { [name]: '2' } });

  it('comes from the node where that lists it, and otherwise from its devices', () => {
    const listing = (name, count) => node(name, { resources: { [GPU]: count } });
    const all = [
      listing('plugin', '2'),
      listing('small', '1'),
      listing('n1', '0'),
      node('n2'),
      slice('small', 4),
      slice('n1', 2),
      slice('n2', 1),
    ];
    expect(verdicts(all, backing, asking(GPU))).toEqual([
      'fits',
      'InsufficientResources',
      'fits',
      'InsufficientDevices',
    ]);
  });

  it("can be asked for by the class's own name", () => {
    expect(judge(2, slice('n1', 2), asking(`deviceclass.resource.kubernetes.io/${DRIVER}`))).toEqual([
      'fits',
      'NoDevicesOfClass',
    ]);
  });

  it('belongs to the newer of two classes', () => {
    const newer = deviceClass('other', { extendedResourceName: GPU }, { creationTimestamp: '2026-02-01T00:00:00Z' });
    expect(
      verdicts(nodes(2), newer, backing, slice('n1', 2), slice('n2', 2, { driver: 'other' }), asking(GPU)),
    ).toEqual(['NoDevicesOfClass', 'fits']);
  });
});

describe('the search', () => {
  const many = (count) => Array.from({ length: count }, (_, index) => request(`r${index}`));

  it('tries only one of devices that are alike', () => {
    const devices = Array.from({ length: 31 }, (_, index) => device({ uuid: `GPU-${index}` }));
    expect(judge(1, slice('n1', devices), claimingPod('p', { requests: many(32) }))).toEqual(['InsufficientDevices']);
  });

  /** Pairs of devices that share a root. Only the roots that `paired` counts have both. */
  const pairs = (count, paired) => {
    const requests = Array.from({ length: count }, (_, index) =>
      ['gpu', 'nic'].map((type) => request(`${type}${index}`, { where: `${ATTRIBUTES}.type == '${type}'` })),
    ).flat();
    const constraints = Array.from({ length: count }, (_, index) => ({
      matchAttribute: `${DRIVER}/root`,
      requests: [`gpu${index}`, `nic${index}`],
    }));
    const devices = Array.from({ length: count }, (_, root) => [
      device({ type: 'gpu', root }),
      device({ type: 'nic', root: root < paired ? root : -1 }),
    ]).flat();
    return { claim: { requests, constraints }, devices };
  };

  it('sees at once that one kind of device is too few for all of its requests', () => {
    const { claim, devices } = pairs(12, 12);
    const spare = device({ type: 'nic', root: 0 });
    expect(judge(2, slice('n1', [...devices.slice(1), spare]), slice('n2', devices), claimingPod('p', claim))).toEqual([
      'DeviceConstraint',
      'fits',
    ]);
  });

  it('gives up where a claim has too many ways to fail, and still finds a plain fit elsewhere', () => {
    const { claim, devices } = pairs(12, 11);
    const slices = nodes(40).map(({ metadata }) => slice(metadata.name, devices));
    const { simulation, podNamed } = simulate(
      nodes(40),
      node('whole'),
      slice('whole', pairs(12, 12).devices),
      deviceClass(),
      slices,
      claimingPod('p', claim),
    );
    const reasons = nodes(40).map(({ metadata }) => simulation.check(podNamed('p'), metadata.name)?.reason);
    expect([new Set(reasons), simulation.fits(podNamed('p'), 'whole')]).toEqual([new Set(['NotModelled']), true]);
    expect(simulation.work).toBeLessThan(1_000_000);
  });

  it('gives a pod the devices that it was found to fit, although the reserve has run out since', () => {
    const hard = pairs(12, 11);
    const { claim, devices } = pairs(6, 6);
    // The last request needs the first root, so every order of the others that takes that root is tried first.
    const last = request('last', { where: `${ATTRIBUTES}.root == 0 && ${ATTRIBUTES}.type == 'gpu'` });
    const extra = [device({ type: 'gpu', root: 9 }), device({ type: 'nic', root: 9 })];
    const slow = resourceClaim('slow', { ...claim, requests: [...claim.requests, last] });
    const { simulation, podNamed } = simulate(
      nodes(2),
      deviceClass(),
      slice('n1', [...devices, ...extra]),
      slice('n2', hard.devices),
      slow,
      podUsing('p', 'slow'),
      podUsing('sharer', 'slow'),
      claimingPod('hard', hard.claim),
      claimingPod('next', { requests: [request('gpu', { count: 2 })] }),
    );
    expect(simulation.fits(podNamed('p'), 'n1')).toBe(true);
    expect(simulation.check(podNamed('hard'), 'n2')?.reason).toBe('NotModelled');
    simulation.place(podNamed('p'), 'n1');
    expect(simulation.fits(podNamed('next'), 'n1')).toBe(false);
  });

  it('finds through its index the nodes that a plain scan finds, as devices fill up', () => {
    const names = nodes(40).map(({ metadata }) => metadata.name);
    const pending = Array.from({ length: 85 }, (_, index) => claimingPod(`p${index}`)).flat();
    const { cluster, simulation } = simulate(
      nodes(40),
      deviceClass(),
      names.map((name) => slice(name, 2)),
      pending,
    );
    const pool = simulation.createPool(names);
    const found = cluster.pods.map((each) => {
      const name = simulation.findNode(each, pool);
      expect(name).toBe(names.find((other) => simulation.fits(each, other)));
      if (name) simulation.place(each, name);
      return name;
    });
    expect(found.filter(Boolean)).toHaveLength(80);
  });
});

it('explains pods that differ only in their claims each on its own', () => {
  const owner = { owner: 'ReplicaSet/same' };
  const cluster = clusterOf(
    nodes(1),
    deviceClass(),
    slice('n1', 1),
    claimingPod('one', {}, owner),
    claimingPod('two', { requests: [request('gpu', { count: 2 })] }, owner),
  );
  expect([...fitsNodes(cluster, cluster.pods).values()]).toEqual([['n1'], []]);
});
