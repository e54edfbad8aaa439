import { spawn, type ChildProcess } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { createInterface } from 'node:readline';
import { transformSync } from 'esbuild';
import { auditLineOf } from '../sim/lab/stack/log.js';
import type { Usage } from './reading-probe.js';

// Compiled here, since Node's own type stripping would add to the process's memory.
const PROBE = transformSync(readFileSync(new URL('reading-probe.ts', import.meta.url)), { loader: 'ts' }).code;

export interface FunctionSpec {
  readonly nodePath: string;
  readonly bundlePath: string;
  readonly memoryMb: number;
  /** The whole environment: nothing is inherited. */
  readonly environment: Readonly<Record<string, string>>;
}

/** As Lambda's Node runtime sizes the heap. */
function heapFlags(memoryMb: number): string[] {
  const youngMb = Math.floor(memoryMb / 10);
  return [`--max-semi-space-size=${Math.floor(youngMb / 2)}`, `--max-old-space-size=${memoryMb - youngMb}`];
}

/** One container of the iteration function. */
export class MeasuredFunction {
  readonly loaded: Promise<Usage>;
  private readonly child: ChildProcess;
  private readonly ended: Promise<unknown>;
  private onOutcome: (problem?: string) => void = () => undefined;

  constructor({ nodePath, bundlePath, memoryMb, environment: env }: FunctionSpec) {
    const args = [...heapFlags(memoryMb), '--input-type=module', '--eval', PROBE, bundlePath];
    this.child = spawn(nodePath, args, { env, stdio: ['ignore', 'pipe', 'pipe', 'ipc'] });
    for (const input of [this.child.stdout, this.child.stderr]) {
      if (input) createInterface(input).on('line', (text) => this.read(text));
    }
    this.ended = once(this.child, 'close');
    this.loaded = this.nextUsage();
  }

  /** Throws unless the iteration ran to its end and did all that it planned. */
  async iterate(): Promise<Usage> {
    await this.loaded;
    const outcome = new Promise<string | undefined>((resolve) => (this.onOutcome = resolve));
    this.child.send({});
    const [usage, problem] = await Promise.all([this.nextUsage(), outcome]);
    if (problem !== undefined) throw new Error(`The iteration fell short: ${problem}`);
    return usage;
  }

  async stop(): Promise<void> {
    this.child.kill();
    await this.ended;
  }

  private read(text: string): void {
    if (!text.startsWith('{')) console.error(text);
    const line = auditLineOf(text);
    if (line && /^(iteration-(failed|skipped)|action-|stand-down)/.test(line.event)) this.onOutcome(line.message);
    if (text.includes('"SuccessfulIterations":')) this.onOutcome();
  }

  private async nextUsage(): Promise<Usage> {
    const message = await Promise.race([once(this.child, 'message'), this.ended.then(() => undefined)]);
    if (!message) throw new Error("The function's process ended.");
    return message[0] as Usage;
  }
}
