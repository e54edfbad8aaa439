// What claims ask for. The scheduler visits a node's pools in no fixed order and stops at the first error, so
// whatever can raise an error is confined to claims whose outcome does not depend on that order.
import type { Random } from '../../sim/random.js';
import { oneOrTwo } from './random-constraints.js';
import { FPGA, GPU, NIC, NUMA, resourceObject, upTo } from './random-slices.js';

export const EXTENDED_GPU = 'example.com/gpu';
export const EXTENDED_LARGE_GPU = 'example.com/large-gpu';
export const EXTENDED_NIC = 'example.com/nic';

const gpu = `device.attributes['${GPU}']`;
const fpga = `device.attributes['${FPGA}']`;
const memory = `device.capacity['${GPU}'].memory`;

const GPU_SELECTORS = [
  `${gpu}.model == 'NVIDIA A100'`,
  `${gpu}.model in ['Tesla T4', 'NVIDIA H100']`,
  `${gpu}.model.lowerAscii().startsWith('nvidia')`,
  `${gpu}.model.matches('[AH]100$')`,
  `${gpu}.model.split(' ')[1].size() == 4`,
  `${gpu}.model.replace('NVIDIA ', '').indexOf('H') != 0`,
  `${gpu}.cores / 10 >= 10`,
  `${memory}.compareTo(quantity('40Gi')) >= 0`,
  `${memory} == quantity('40Gi')`,
  `${memory}.isLessThan(quantity('41e9'))`,
  `sign(${memory}.sub(quantity('16Gi'))) > 0`,
  `${memory}.asInteger() > 40000000000`,
  `${gpu}.firmware.isGreaterThan(semver('1.9.0'))`,
  `${gpu}.firmware.compareTo(semver('2.0.0')) < 0`,
  `${gpu}.firmware == semver('2.0.0')`,
  `${gpu}.firmware.major() == 2 || ${gpu}.firmware.minor() == 10`,
  `cel.bind(g, ${gpu}, g.cores > 100 && g.model.contains('100'))`,
  `has(${gpu}.ecc) && ${gpu}.ecc`,
  `!('ecc' in ${gpu})`,
  `${gpu}.?ecc.orValue(true)`,
  // A false side of `&&` hides an error on the other.
  `${gpu}.ecc && has(${gpu}.ecc)`,
  `['A100', 'T4'].exists(name, ${gpu}.model.endsWith(name))`,
];

const SELECTORS: Record<string, string[]> = {
  gpu: GPU_SELECTORS,
  'large-gpu': GPU_SELECTORS,
  nic: [`device.attributes['${NIC}'].rdma`, `!device.attributes['${NIC}'].rdma`],
  any: [
    `device.driver != '${GPU}'`,
    `has(${gpu}.model)`,
    `has(device.attributes['topology.example.com'].numa)`,
    `'memory' in device.capacity['${GPU}']`,
  ],
};

/** Each fails at run time on some devices. */
const FAILING_SELECTORS = [
  `${fpga}.image != 'latest'`,
  `has(${fpga}.image) && semver(${fpga}.image).major() == 1`,
  `4 / ${fpga}.slots <= 2`,
] as const;

const TOLERATIONS = [
  { operator: 'Exists' },
  { operator: 'Exists', effect: 'NoSchedule' },
  { key: 'example.com/health', operator: 'Exists' },
  { key: 'example.com/health', value: 'hot' },
  { key: 'example.com/health', operator: 'Equal', value: 'bad', effect: 'NoExecute' },
  { key: 'example.com/repair' },
] as const;

const selectorsOf = (expressions: string[]) => expressions.map((expression) => ({ cel: { expression } }));

function deviceClass(name: string, expressions: string[], extendedResourceName?: string) {
  const spec = { selectors: selectorsOf(expressions), extendedResourceName };
  return resourceObject('DeviceClass', { name }, { spec });
}

export const DEVICE_CLASSES = [
  deviceClass('gpu', [`device.driver == '${GPU}'`], EXTENDED_GPU),
  deviceClass(
    'large-gpu',
    [`device.driver == '${GPU}'`, `${memory}.isGreaterThan(quantity('16Gi'))`],
    EXTENDED_LARGE_GPU,
  ),
  deviceClass('nic', [`device.driver == '${NIC}'`], EXTENDED_NIC),
  deviceClass('fpga', [`device.driver == '${FPGA}'`]),
  deviceClass('any', []),
];

function randomRequest(random: Random, canBeAll: boolean) {
  const className = random.pick(['gpu', 'gpu', 'gpu', 'gpu', 'large-gpu', 'nic', 'nic', 'any']);
  const expressions = upTo(random.pick([0, 0, 1, 1, 1, 2]), () => random.pick(SELECTORS[className]!)!);
  return {
    deviceClassName: random.chance(0.01) ? 'unknown' : className,
    selectors: selectorsOf([...new Set(expressions)]),
    ...(canBeAll && random.chance(0.2)
      ? { allocationMode: 'All' }
      : { count: random.pick([undefined, undefined, 1, 1, 2, 2, 3]) }),
    tolerations: random.chance(0.35) ? oneOrTwo(random, () => random.pick(TOLERATIONS)) : undefined,
  };
}

export function randomClaimSpec(random: Random) {
  if (random.chance(0.01)) return { devices: {} };
  // `All` that breaks a constraint is an error.
  const isConstrained = random.chance(0.4);
  const requests = upTo(random.pick(isConstrained ? [1, 2, 2, 3] : [1, 1, 1, 2]), (index) => {
    const name = `r${index}`;
    const adminAccess = random.chance(0.12) || undefined;
    if (random.chance(0.75)) return { name, exactly: { ...randomRequest(random, !isConstrained), adminAccess } };
    // Before 1.36, `All` in a later alternative takes one device and goes on as if it were the first alternative.
    const alternative = (rank: number) => ({
      name: `s${rank}`,
      ...randomRequest(random, !isConstrained && rank === 0),
    });
    return { name, firstAvailable: upTo(random.integer(2, 3), alternative) };
  });
  const names = requests.flatMap(({ name, firstAvailable = [] }) => [
    name,
    ...firstAvailable.map((choice) => `${name}/${choice.name}`),
  ]);
  const constraint = () => ({
    matchAttribute: random.pick([NUMA, NUMA, NUMA, `${GPU}/model`, `${GPU}/firmware`, `${GPU}/ecc`]),
    requests: random.chance(0.5) ? names.filter(() => random.chance(0.6)) : undefined,
  });
  return { devices: { requests, constraints: isConstrained ? oneOrTwo(random, constraint) : undefined } };
}

/** The first request can take the devices that the second needs, and must then give them back. */
export function overlappingClaimSpec(random: Random) {
  const broad = { deviceClassName: 'gpu', count: random.integer(1, 3) };
  const narrow = { deviceClassName: 'gpu', selectors: selectorsOf([random.pick(GPU_SELECTORS)!]) };
  return { devices: { requests: [broad, narrow].map((exactly, index) => ({ name: `r${index}`, exactly })) } };
}

/** It can fail the pod's whole scheduling cycle. It must be the pod's only claim. */
export function failingClaimSpec(random: Random) {
  const isConstrained = random.chance(0.25);
  const exactly = {
    deviceClassName: 'fpga',
    selectors: isConstrained ? undefined : selectorsOf([random.pick(FAILING_SELECTORS)]),
    ...(isConstrained || random.chance(0.25) ? { allocationMode: 'All' } : { count: random.integer(1, 2) }),
  };
  const constraints = isConstrained ? [{ matchAttribute: NUMA }] : undefined;
  return { devices: { requests: [{ name: 'r0', exactly }], constraints } };
}

export function plainClaimSpec(deviceClassName: string, count: number, adminAccess?: true) {
  return { devices: { requests: [{ name: 'r0', exactly: { deviceClassName, count, adminAccess } }] } };
}
