import type { ResourceSlice } from './devices.js';
import type { Resources } from './resources.js';
import type { Labels } from './selector.js';
import type { MayBeSetAside } from './set-aside.js';
import type { Taint } from './taint.js';
import { MINUTE_MS } from './time.js';

export interface Node extends MayBeSetAside {
  readonly uid: string;
  readonly name: string;
  readonly resourceVersion: string;
  readonly createdAtMs: number;
  /** From `spec.providerID`. */
  readonly instanceId?: string;
  readonly labels: Labels;
  /** Only those under `ebbtide/` and those with `cluster-autoscaler` in their key. */
  readonly annotations: Labels;
  readonly taints: readonly Taint[];
  readonly isCordoned: boolean;
  readonly capacity: Resources;
  readonly allocatable: Resources;
  /** The types of the conditions that are `True`. */
  readonly conditions: readonly string[];
  /** When the `Ready` condition last changed. */
  readonly readyChangedAtMs: number;
  /** Volumes that each CSI driver can attach, joined in from the node's CSINode. */
  readonly attachLimits: Readonly<Record<string, number>>;
  /** Its `status.declaredFeatures`, and a `csiFeature` for each driver of its CSINode. */
  readonly features?: readonly string[];
  /** The ResourceSlices that name it. */
  readonly slices?: readonly ResourceSlice[];
  /** Only of a best case in a plan: the instance type's accelerators, whose devices have yet to be seen. */
  readonly unseenAccelerators?: Resources;
  /** The 34 of a kubelet of 1.34. */
  readonly minorVersion?: number;
}

export const CSI_FEATURE_PREFIX = 'csi/';

export function csiFeature(driver: string): string {
  return CSI_FEATURE_PREFIX + driver;
}

/** A change to a node. `taints` replaces the list; a null label or annotation is removed. */
export interface NodePatch {
  readonly taints?: readonly Taint[];
  readonly isCordoned?: boolean;
  readonly labels?: Readonly<Record<string, string | null>>;
  readonly annotations?: Readonly<Record<string, string | null>>;
}

export function isKubeletReady({ conditions }: Node): boolean {
  return conditions.includes('Ready');
}

/** As long as Kubernetes waits before it deletes the pods of such a node. */
const DEAD_AFTER_MS = 5 * MINUTE_MS;

export function isDead(node: Node, nowMs: number): boolean {
  return !isKubeletReady(node) && nowMs - node.readyChangedAtMs >= DEAD_AFTER_MS;
}
