/** What instrumented source calls. It disables one guard, or notes which guards decide something. */
export class Switches {
  /** How many guards have been passed since the last reset. */
  passes = 0;
  private maxPasses = Infinity;
  private disabledId: number | undefined;
  private decisiveIds: Set<number> | undefined;

  /** The returned set fills with the mutants that would have changed a decision. */
  record(): ReadonlySet<number> {
    this.disable(undefined);
    return (this.decisiveIds = new Set());
  }

  disable(id: number | undefined, maxPasses = Infinity): void {
    this.disabledId = id;
    this.decisiveIds = undefined;
    this.passes = 0;
    this.maxPasses = maxPasses;
  }

  guard(id: number, forced: boolean | undefined, value: unknown): unknown {
    if (forced === undefined ? value != null : Boolean(value) !== forced) this.decisiveIds?.add(id);
    return this.operand(id, forced, value);
  }

  operand(id: number, forced: boolean | undefined, value: unknown): unknown {
    // No timer fires during a synchronous loop, so the guards themselves end it.
    if (++this.passes > this.maxPasses) throw new Error('The mutant seems to loop for ever.');
    return id === this.disabledId ? forced : value;
  }

  /** An operand decides something only where the whole condition would come out otherwise without it. */
  condition(operandIds: readonly number[], evaluate: () => unknown): unknown {
    const value = evaluate();
    const { decisiveIds } = this;
    if (!decisiveIds) return value;
    this.decisiveIds = undefined;
    for (const id of operandIds.filter((each) => !decisiveIds.has(each))) {
      this.disabledId = id;
      try {
        if (Boolean(evaluate()) !== Boolean(value)) decisiveIds.add(id);
      } catch {
        decisiveIds.add(id);
      }
    }
    this.disabledId = undefined;
    this.decisiveIds = decisiveIds;
    return value;
  }
}
