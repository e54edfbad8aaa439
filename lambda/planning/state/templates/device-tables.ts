import { append, getOrAdd } from '../../../model/collections.js';
import {
  currentPools,
  isCompletePool,
  type Device,
  type DeviceAttribute,
  type ResourceSlice,
} from '../../../model/devices.js';
import type { DeviceColumn, DeviceTable, DeviceTables } from '../../../model/memory.js';
import type { Node } from '../../../model/node.js';
import type { Taint } from '../../../model/taint.js';
import { isMostOf } from './agreement.js';

/** A string that names one piece of hardware, by its attribute's name or by its look. */
const IDENTITY_NAME = /uuid|guid|serial|mac(addr|$)|ipv[46]/i;
const IDENTITY_VALUE = /[\da-f]{8}(-[\da-f]{4}){3}-/i;
/** So is an attribute of which no two of this many nodes share a value. */
const NODES_COMPARED = 3;

/** By driver: the devices of the node's complete pools. */
export function publishedDevices({ slices = [] }: Node): Map<string, Device[]> {
  const byDriver = new Map<string, Device[]>();
  for (const slice of currentPools(slices).filter(isCompletePool).flat())
    for (const device of slice.devices) append(byDriver, slice.driver, device);
  return byDriver;
}

function columnsOf<Value>(
  devices: readonly Device[],
  read: (device: Device) => Readonly<Record<string, Value>>,
  adjust: (name: string, values: (Value | null)[]) => (Value | null)[] = (_, values) => values,
): Record<string, DeviceColumn<Value>> {
  const names = new Set(devices.flatMap((device) => Object.keys(read(device))));
  const entries = [...names].sort().map((name) => {
    const values = adjust(
      name,
      devices.map((device) => read(device)[name] ?? null),
    );
    return [
      name,
      new Set(values.map((value) => JSON.stringify(value))).size === 1 ? values.slice(0, 1) : values,
    ] as const;
  });
  return Object.fromEntries(entries);
}

/** On one node a taint marks a fault. Where most of several nodes have it on every device, the next will too. */
function agreedTaints(samples: readonly (readonly Device[])[]): Taint[] {
  const isOn = (devices: readonly Device[], { key }: Taint): boolean =>
    devices.every(({ taints }) => taints?.some((taint) => taint.key === key));
  const candidates = samples.length > 1 ? (samples.find(([device]) => device?.taints)?.[0]?.taints ?? []) : [];
  return candidates.filter((taint) =>
    isMostOf(samples.filter((devices) => isOn(devices, taint)).length, samples.length),
  );
}

/** No claim can select the next node's devices by an identity, but a constraint can still tell which of them share one. */
function tableOf(
  devices: readonly Device[],
  samples: readonly (readonly Device[])[],
  aliases: Map<unknown, string>,
): DeviceTable {
  const compared = samples.length < NODES_COMPARED ? [] : samples.slice(0, NODES_COMPARED);
  const differsOnEachNode = (name: string): boolean => {
    const byNode = compared.map((ofNode) => [...new Set(ofNode.flatMap(({ attributes }) => attributes[name] ?? []))]);
    return (
      byNode.length > 0 &&
      byNode.every(({ length }) => length > 0) &&
      new Set(byNode.flat()).size === byNode.flat().length
    );
  };
  const withAliases = (name: string, values: (DeviceAttribute | null)[]): (DeviceAttribute | null)[] => {
    const isIdentity = IDENTITY_NAME.test(name) || differsOnEachNode(name);
    return values.map((value) =>
      typeof value === 'string' && (isIdentity || IDENTITY_VALUE.test(value))
        ? getOrAdd(aliases, value, () => `#${String(aliases.size)}`)
        : value,
    );
  };
  const taints = agreedTaints(samples);
  return {
    names: devices.map(({ name }) => name),
    attributes: columnsOf(devices, ({ attributes }) => attributes, withAliases),
    capacity: columnsOf(devices, ({ capacity }) => capacity),
    ...(taints.length > 0 && { taints }),
    unmodelled: devices.find(({ unmodelled }) => unmodelled)?.unmodelled,
  };
}

/** For each driver, the devices of the node with the median count. A tie goes to the larger, since drivers fail. */
export function agreedDevices(nodes: readonly Node[]): DeviceTables {
  const samplesByDriver = new Map<string, Device[][]>();
  for (const node of nodes)
    for (const [driver, devices] of publishedDevices(node)) append(samplesByDriver, driver, devices);
  const aliases = new Map<unknown, string>();
  const entries = [...samplesByDriver].flatMap(([driver, samples]) => {
    const median = samples.toSorted((a, b) => b.length - a.length)[Math.ceil(nodes.length / 2) - 1];
    return median ? [[driver, tableOf(median, samples, aliases)] as const] : [];
  });
  return Object.fromEntries(entries);
}

function cellAt<Value>(column: readonly Value[], index: number): Value | undefined {
  return column[index % column.length];
}

/** The same devices, cut short or repeated. */
export function resized(table: DeviceTable, count: number): DeviceTable {
  const cells = <Value>(column: readonly Value[]): Value[] =>
    Array.from({ length: count }, (_, index) => cellAt(column, index)).filter((cell) => cell !== undefined);
  const columns = <Value>(all: Readonly<Record<string, DeviceColumn<Value>>>): Record<string, DeviceColumn<Value>> =>
    Object.fromEntries(Object.entries(all).map(([name, column]) => [name, column.length > 1 ? cells(column) : column]));
  return {
    ...table,
    names: cells(table.names),
    attributes: columns(table.attributes),
    capacity: columns(table.capacity),
  };
}

/** One slice a driver. Its pool has no name, so no rule for one pool applies to it. */
export function slicesFrom(tables: DeviceTables, nodeName: string): ResourceSlice[] {
  return Object.entries(tables).map(
    ([driver, { names, attributes, capacity, taints, unmodelled, isOfUnseenModel }]) => {
      const rowOf = <Value>(
        columns: Readonly<Record<string, DeviceColumn<Value>>>,
        index: number,
      ): Record<string, Value> => {
        const row: Record<string, Value> = {};
        for (const [name, column] of Object.entries(columns)) {
          const cell = cellAt(column, index) ?? null;
          if (cell !== null) row[name] = cell;
        }
        return row;
      };
      const devices = names.map((name, index) => ({
        name: names.indexOf(name) === index ? name : `${name}#${String(index)}`,
        driver,
        attributes: rowOf(attributes, index),
        capacity: rowOf(capacity, index),
        taints,
        unmodelled,
        isOfUnseenModel,
      }));
      return { name: driver, driver, pool: '', generation: 0, sliceCount: 1, nodeName, devices };
    },
  );
}
