/** Amounts by resource name: `cpu` in millicores, everything else in its base unit (bytes, devices, pod slots). */
export type Resources = Readonly<Record<string, number>>;

export const MIB = 1024 ** 2;
export const GIB = 1024 ** 3;

export function amountOf(resources: Resources, name: string): number {
  return resources[name] ?? 0;
}

export function sumOf(all: Iterable<Resources>): Resources {
  const total: Record<string, number> = {};
  for (const resources of all) {
    for (const name in resources) total[name] = amountOf(total, name) + amountOf(resources, name);
  }
  return total;
}
