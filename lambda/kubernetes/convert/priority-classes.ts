import type { Pod } from '../../model/pod.js';
import type { ApiPriorityClass } from './api-objects.js';
import { integerOf, nameOf } from './fields.js';

type Priority = Pick<Pod, 'priority' | 'mayPreempt'>;

/** Does for pods written by hand what the API server's admission does for real ones. */
export class PriorityClasses {
  private readonly byName = new Map<string, Priority>();
  private globalDefault: Priority | undefined;

  get isEmpty(): boolean {
    return this.byName.size === 0;
  }

  add(raw: ApiPriorityClass): void {
    const priority = { priority: integerOf(raw.value, 'value') ?? 0, mayPreempt: raw.preemptionPolicy !== 'Never' };
    this.byName.set(nameOf(raw), priority);
    if (raw.globalDefault) this.globalDefault = priority;
  }

  admit(pod: Pod, className: string): Pod {
    const found = className === '' ? this.globalDefault : this.byName.get(className);
    return found ? { ...pod, priority: found.priority, mayPreempt: pod.mayPreempt && found.mayPreempt } : pod;
  }
}
