export interface CatalogType {
  readonly name: string;
  readonly vcpus: number;
  readonly memoryMib: number;
  readonly architecture: 'amd64' | 'arm64';
  readonly gpus: number;
  readonly networkInterfaces: number;
  readonly addressesPerInterface: number;
  /** The US East on-demand list price. */
  readonly dollarsPerHour: number;
}

/** Every GPU in the catalog is of this model. */
export const GPU = { name: 'T4', manufacturer: 'NVIDIA', memoryMib: 16_384 };

const SIZES = [
  { size: 'large', vcpus: 2, networkInterfaces: 3, addressesPerInterface: 10 },
  { size: 'xlarge', vcpus: 4, networkInterfaces: 4, addressesPerInterface: 15 },
  { size: '2xlarge', vcpus: 8, networkInterfaces: 4, addressesPerInterface: 15 },
  { size: '4xlarge', vcpus: 16, networkInterfaces: 8, addressesPerInterface: 30 },
];

const FAMILIES = [
  { family: 'm5', gibPerVcpu: 4, dollarsPerVcpuHour: 0.048, architecture: 'amd64' },
  { family: 'c5', gibPerVcpu: 2, dollarsPerVcpuHour: 0.0425, architecture: 'amd64' },
  { family: 'r5', gibPerVcpu: 8, dollarsPerVcpuHour: 0.063, architecture: 'amd64' },
  { family: 'm6g', gibPerVcpu: 4, dollarsPerVcpuHour: 0.0385, architecture: 'arm64' },
] as const;

export const CATALOG: readonly CatalogType[] = [
  ...FAMILIES.flatMap(({ family, gibPerVcpu, dollarsPerVcpuHour, architecture }) =>
    SIZES.map(({ size, ...shape }) => ({
      ...shape,
      name: `${family}.${size}`,
      memoryMib: shape.vcpus * gibPerVcpu * 1024,
      architecture,
      gpus: 0,
      dollarsPerHour: shape.vcpus * dollarsPerVcpuHour,
    })),
  ),
  {
    name: 'g4dn.xlarge',
    vcpus: 4,
    memoryMib: 16_384,
    architecture: 'amd64',
    gpus: 1,
    networkInterfaces: 3,
    addressesPerInterface: 10,
    dollarsPerHour: 0.526,
  },
  {
    name: 'g4dn.12xlarge',
    vcpus: 48,
    memoryMib: 196_608,
    architecture: 'amd64',
    gpus: 4,
    networkInterfaces: 8,
    addressesPerInterface: 30,
    dollarsPerHour: 3.912,
  },
];

export function typeNamed(name: string): CatalogType {
  const type = CATALOG.find((candidate) => candidate.name === name);
  if (!type) throw new Error(`The embedded account has no instance type ${name}`);
  return type;
}
