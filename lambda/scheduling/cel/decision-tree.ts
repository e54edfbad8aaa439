import type { DeviceProperties } from '../../model/devices.js';
import { observe, type Observation, type Read } from './device-reads.js';

/**
 * One selector's past evaluations. Each node holds what the selector read next, and branches on what it saw there, so
 * a device that reaches a verdict is equal to an earlier one in all that the selector read.
 */
export class DecisionTree<Verdict> {
  read: Read | undefined;
  verdict: Verdict | undefined;
  private byValue: Map<Observation, DecisionTree<Verdict>> | undefined;
  /** Apart, since a version and a string of the same text behave differently. */
  private byVersion: Map<Observation, DecisionTree<Verdict>> | undefined;

  next(device: DeviceProperties): DecisionTree<Verdict> | undefined {
    if (this.read === undefined) return undefined;
    const seen = observe(device, this.read);
    return typeof seen === 'object' ? this.byVersion?.get(seen.version) : this.byValue?.get(seen);
  }

  add(device: DeviceProperties, reads: Iterable<Read>, verdict: Verdict): void {
    const leaf = [...reads].reduce<DecisionTree<Verdict>>((node, read) => node.branch(device, read), this);
    // An evaluation that ran out of steps can stop short of a path that is already here.
    if (leaf.read === undefined) leaf.verdict = verdict;
  }

  private branch(device: DeviceProperties, read: Read): DecisionTree<Verdict> {
    this.read ??= read;
    const child = this.next(device) ?? new DecisionTree<Verdict>();
    const seen = observe(device, read);
    if (typeof seen === 'object') (this.byVersion ??= new Map()).set(seen.version, child);
    else (this.byValue ??= new Map()).set(seen, child);
    return child;
  }
}
