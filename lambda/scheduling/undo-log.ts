export class UndoLog {
  private readonly steps: (() => void)[] = [];

  record(undo: () => void): void {
    this.steps.push(undo);
  }

  checkpoint(): number {
    return this.steps.length;
  }

  /** The checkpoint stays valid; later ones do not. */
  rollback(checkpoint: number): void {
    while (this.steps.length > checkpoint) this.steps.pop()?.();
  }
}
