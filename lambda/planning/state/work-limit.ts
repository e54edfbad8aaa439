import type { Memory } from '../../model/memory.js';
import type { Simulation } from '../../scheduling/simulation.js';

/** In the simulation's units, for each queue. One or two seconds of CPU. */
const DEFAULT_WORK_LIMIT = 8_000_000;

/** Bounds the work that a plan spends on each queue of pods or commands, and makes sure that every item gets a turn. */
export class WorkLimit {
  private readonly positions = new Map<string, () => number | undefined>();

  constructor(
    private readonly simulation: Simulation,
    private readonly resumeAt: Memory['resumeAt'],
    private readonly limit = DEFAULT_WORK_LIMIT,
  ) {}

  /** Returns a test of whether the limit has been spent since this call. */
  start(): () => boolean {
    const endsAt = this.simulation.work + this.limit;
    return () => this.simulation.work > endsAt;
  }

  /**
   * The order in which to take a queue. After a plan that left some of it, the head takes turns with what follows the
   * place where that plan stopped. So the most urgent items are always served, and none waits for ever.
   */
  inTurns<Item>(queue: string, items: readonly Item[], wasDeferred: (item: Item) => boolean): readonly Item[] {
    const stored = this.resumeAt[queue] ?? 0;
    const from = stored < items.length ? stored : 0;
    const resumed = from > 0 ? [...items.slice(from), ...items.slice(0, from)] : items;
    this.positions.set(queue, () => {
      const offset = resumed.findIndex(wasDeferred);
      return offset < 0 ? undefined : (from + offset) % items.length;
    });
    return from > 0 ? [...new Set(items.flatMap((item, index) => [item, resumed[index] ?? item]))] : items;
  }

  /** Call once the plan is complete. */
  toMemory(): Memory['resumeAt'] {
    const resumeAt: Record<string, number> = {};
    for (const [queue, positionOf] of this.positions) {
      const position = positionOf();
      if (position !== undefined) resumeAt[queue] = position;
    }
    return resumeAt;
  }
}
