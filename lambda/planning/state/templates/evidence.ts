import type { DeviceTables } from '../../../model/memory.js';
import type { Taint } from '../../../model/taint.js';
import type { FactSource } from '../../../model/plan.js';
import type { Resources } from '../../../model/resources.js';
import type { Labels } from '../../../model/selector.js';

export interface NodeFacts {
  readonly labels: Labels;
  readonly taints: readonly Taint[];
  readonly capacity: Resources;
  readonly allocatable: Resources;
  readonly attachLimits: Resources;
  readonly features: readonly string[];
}

/** What one source says of a group's next node. */
export interface Evidence extends Partial<NodeFacts> {
  readonly source: FactSource;
  readonly devices?: DeviceTables;
}

function merged<Value>(
  bestFirst: readonly (Readonly<Record<string, Value>> | undefined)[],
): Readonly<Record<string, Value>> {
  return bestFirst.reduceRight<Readonly<Record<string, Value>>>((worse, better) => ({ ...worse, ...better }), {});
}

/** Takes each fact from the first evidence that names it. */
export function bestFacts(bestFirst: readonly Partial<NodeFacts>[]): NodeFacts {
  return {
    labels: merged(bestFirst.map(({ labels }) => labels)),
    taints: bestFirst.reduce<Taint[]>(
      (better, { taints = [] }) => [...better, ...taints.filter(({ key }) => !hasTaintKey(better, key))],
      [],
    ),
    capacity: merged(bestFirst.map(({ capacity }) => capacity)),
    allocatable: merged(bestFirst.map(({ allocatable }) => allocatable)),
    attachLimits: merged(bestFirst.map(({ attachLimits }) => attachLimits)),
    features: [...new Set(bestFirst.flatMap(({ features = [] }) => features))].sort(),
  };
}

export function bestDevices(bestFirst: readonly Evidence[]): DeviceTables {
  return merged(bestFirst.map(({ devices }) => devices));
}

export function hasTaintKey(taints: readonly Taint[], key: string): boolean {
  return taints.some((taint) => taint.key === key);
}

export type FactKind = Exclude<keyof Evidence, 'source' | 'capacity'>;

/** The source from which `bestFacts` takes this fact. */
export function sourceOf(bestFirst: readonly Evidence[], kind: FactKind, key: string): FactSource | undefined {
  return bestFirst.find((evidence) => {
    if (kind === 'taints') return hasTaintKey(evidence.taints ?? [], key);
    return kind === 'features' ? evidence.features?.includes(key) : Object.hasOwn(evidence[kind] ?? {}, key);
  })?.source;
}
