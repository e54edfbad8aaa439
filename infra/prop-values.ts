import type { Duration } from 'aws-cdk-lib';

export interface Bounds {
  readonly min: number;
  readonly max: number;
}

/** Tag keys and their values. `true` takes any value but `false`. */
export type TagSet = Readonly<Record<string, string | true>>;

export interface NamedGroup extends Bounds {
  readonly name: string;
}

export interface GpuLimit extends Bounds {
  /** A value of the node label `k8s.amazonaws.com/accelerator`, or a resource such as `nvidia.com/gpu`. */
  readonly type: string;
}

/** Open for `duration` from each time that `cron` fires. */
export interface Window {
  /** Five fields: minute, hour, day, month, weekday. */
  readonly cron: string;
  readonly duration: Duration;
  /** @default 'UTC' */
  readonly timeZone?: string;
}

/** Give either `nodes`, or `pods` with `requests`. */
export interface HeadroomRule {
  readonly group: string;
  readonly nodes?: number;
  readonly pods?: number;
  /** Of one pod, as Kubernetes quantities: `{ cpu: '500m', memory: '1Gi' }`. */
  readonly requests?: Readonly<Record<string, string>>;
  /** @default - always */
  readonly window?: Window;
}

export interface MinimumRule {
  readonly group: string;
  readonly minSize: number;
  readonly window: Window;
}
