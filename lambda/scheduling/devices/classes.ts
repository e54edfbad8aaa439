import type { Cluster } from '../../model/cluster.js';
import { getOrAdd } from '../../model/collections.js';
import type { Device, DeviceClass, DeviceProperties, DeviceRequest } from '../../model/devices.js';
import { DeviceSelectors, type SelectorFailure } from '../cel/device-selectors.js';

/** Every class also backs the extended resource of this prefix and its own name. */
const IMPLICIT_RESOURCE_PREFIX = 'deviceclass.resource.kubernetes.io/';

/** A selector that could not say whether it takes a device. */
export interface FailedSelector extends SelectorFailure {
  readonly expression: string;
}

export type Selection = Pick<DeviceRequest, 'className' | 'selectors'>;

/** Of two classes for one resource the newer counts, and of two as old the first by name. */
function classesByResource(classes: readonly DeviceClass[], { pods }: Cluster): Map<string, DeviceClass> {
  const byResource = new Map<string, DeviceClass>();
  if (classes.length === 0) return byResource;
  const requested = new Set(
    [...new Set(pods.map(({ needs }) => needs))].flatMap(({ requests }) => Object.keys(requests)),
  );
  for (const each of classes.toSorted((a, b) => a.createdAtMs - b.createdAtMs || (a.name < b.name ? 1 : -1))) {
    if (each.extendedResourceName !== undefined) byResource.set(each.extendedResourceName, each);
    if (requested.has(IMPLICIT_RESOURCE_PREFIX + each.name)) byResource.set(IMPLICIT_RESOURCE_PREFIX + each.name, each);
  }
  return byResource;
}

/** The cluster's DeviceClasses, and which devices they and a request's own selectors take. */
export class DeviceClasses {
  readonly meter = { work: 0 };
  /** By the extended resource that each backs on nodes which do not list it. */
  readonly byResource: ReadonlyMap<string, DeviceClass>;
  private readonly byName: ReadonlyMap<string, DeviceClass>;
  private readonly selectors = new DeviceSelectors(this.meter);
  private readonly expressions = new Map<Selection, readonly string[]>();

  constructor(cluster: Cluster) {
    const classes = cluster.devices?.classes ?? [];
    this.byName = new Map(classes.map((each) => [each.name, each]));
    this.byResource = classesByResource(classes, cluster);
  }

  get(name: string): DeviceClass | undefined {
    return this.byName.get(name);
  }

  /** As in the scheduler, the class's selectors come first, and the first that does not take the device decides. */
  selects(selection: Selection, device: Device): boolean | FailedSelector {
    if (device.isOfUnseenModel && selection.selectors.length > 0) return false;
    for (const expression of this.expressionsOf(selection)) {
      const result = this.matches(expression, device);
      if (result !== true) return result && { ...result, expression };
    }
    return true;
  }

  matches(expression: string, device: DeviceProperties): boolean | SelectorFailure {
    return this.selectors.matches(expression, device);
  }

  isOfClass(className: string, device: DeviceProperties): boolean {
    return this.get(className)?.selectors.every((each) => this.matches(each, device) === true) ?? false;
  }

  /** All that a request says of the devices that it wants. */
  textOf(selection: Selection): string {
    const { className } = selection;
    return [className, this.get(className)?.extendedResourceName, ...this.expressionsOf(selection)].join(' ');
  }

  expressionsOf(selection: Selection): readonly string[] {
    return getOrAdd(this.expressions, selection, ({ className, selectors }) => [
      ...(this.get(className)?.selectors ?? []),
      ...selectors,
    ]);
  }
}
