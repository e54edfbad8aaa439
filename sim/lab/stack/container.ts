import { spawn, type ChildProcess } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { createInterface } from 'node:readline';
import { fileURLToPath } from 'node:url';
import type { InvocationRequest, InvocationResult } from './bootstrap.js';

const BOOTSTRAP = fileURLToPath(new URL('bootstrap.ts', import.meta.url));

export interface ContainerSpec {
  readonly nodePath: string;
  readonly modulePath: string;
  readonly exportName: string;
  /** The whole environment: nothing is inherited. */
  readonly environment: Readonly<Record<string, string>>;
  readonly onLine: (line: string) => void;
}

/** One process of a function. It serves one invocation at a time, and stays warm between them. */
export class Container {
  private readonly child: ChildProcess;
  private readonly initialized: Promise<InvocationResult>;
  private readonly exited: Promise<unknown>;
  private onResult: (result: InvocationResult) => void = () => undefined;

  constructor({ nodePath, modulePath, exportName, environment, onLine }: ContainerSpec) {
    this.child = spawn(nodePath, [BOOTSTRAP, modulePath, exportName], {
      env: environment,
      stdio: ['ignore', 'pipe', 'pipe', 'ipc'],
    });
    for (const input of [this.child.stdout, this.child.stderr]) if (input) createInterface(input).on('line', onLine);
    this.initialized = this.nextResult();
    this.child.on('message', (result: InvocationResult) => this.onResult(result));
    this.exited = once(this.child, 'close').then(([code, signal]) =>
      this.onResult({ error: `The runtime exited with ${String(signal ?? code)}` }),
    );
  }

  get isAlive(): boolean {
    return this.child.connected && !this.child.killed;
  }

  async invoke(event: unknown, timeoutMs: number): Promise<InvocationResult> {
    const initialization = await this.initialized;
    if (initialization.error !== undefined) return initialization;
    const result = this.nextResult();
    const timer = setTimeout(() => {
      this.onResult({ error: `The invocation timed out after ${timeoutMs} ms` });
      void this.kill();
    }, timeoutMs);
    const request: InvocationRequest = { event, awsRequestId: randomUUID(), deadlineMs: Date.now() + timeoutMs };
    this.child.send(request, (error) => error && this.onResult({ error: error.message }));
    return result.finally(() => clearTimeout(timer));
  }

  async kill(): Promise<void> {
    this.child.kill('SIGKILL');
    await this.exited;
  }

  private nextResult(): Promise<InvocationResult> {
    return new Promise((resolve) => (this.onResult = resolve));
  }
}
