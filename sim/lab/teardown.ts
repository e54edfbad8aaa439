/** Stops what was started, last first. */
export class Teardown {
  private readonly steps: (() => unknown)[] = [];
  private finished: Promise<void> | undefined;

  add(step: () => unknown): void {
    this.steps.unshift(step);
  }

  own<Part extends { stop(): unknown }>(part: Part): Part {
    this.add(() => part.stop());
    return part;
  }

  /** Leaves nothing running when `start` fails halfway. */
  async guard<Started>(start: () => Promise<Started>): Promise<Started> {
    try {
      return await start();
    } catch (error) {
      await this.run();
      throw error;
    }
  }

  run(): Promise<void> {
    return (this.finished ??= this.runSteps());
  }

  private async runSteps(): Promise<void> {
    for (const step of this.steps) await step();
  }
}
