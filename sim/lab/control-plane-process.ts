import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { closeSync, openSync, readFileSync } from 'node:fs';
import { createServer, type AddressInfo } from 'node:net';
import { basename, join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';

const READY_TIMEOUT_MS = 120_000;
const READY_POLL_MS = 100;
const LOG_TAIL_LENGTH = 3000;

// Kills the program, by its pid, once its standard input closes. That also happens when this process is killed.
const TETHER = 'exec 3<&0; (trap "" INT TERM; read _ <&3; kill -9 $$) & exec "$@"';

export interface RunningProgram {
  /** Polls until `isReady` returns true. Throws, with the end of the log, when the program exits or takes too long. */
  waitUntil(isReady: () => Promise<boolean>): Promise<void>;
  stop(): Promise<void>;
}

/** Starts a program that cannot outlive this process. Its output goes to `<program>.log` in the folder. */
export function startProgram(path: string, args: readonly string[], folder: string): RunningProgram {
  const logPath = join(folder, `${basename(path)}.log`);
  const log = openSync(logPath, 'a');
  const child = spawn('/bin/sh', ['-c', TETHER, 'sh', path, ...args], { stdio: ['pipe', log, log], cwd: folder });
  closeSync(log);
  const exited = once(child, 'exit');
  const failure = (what: string): Error =>
    new Error(`${basename(path)} ${what}:\n${readFileSync(logPath, 'utf8').slice(-LOG_TAIL_LENGTH)}`);

  return {
    async waitUntil(isReady): Promise<void> {
      const deadlineMs = performance.now() + READY_TIMEOUT_MS;
      while (!(await isReady().catch(() => false))) {
        if (child.exitCode !== null || child.signalCode !== null) throw failure('exited');
        if (performance.now() > deadlineMs) throw failure('did not become ready');
        await sleep(READY_POLL_MS);
      }
    },
    async stop(): Promise<void> {
      child.stdin?.destroy();
      await exited;
    },
  };
}

/** A loopback URL on a port that the OS says is free. */
export async function freeLoopbackUrl(scheme: 'http' | 'https'): Promise<URL> {
  const server = createServer().listen(0, '127.0.0.1');
  await once(server, 'listening');
  const { port } = server.address() as AddressInfo;
  await once(server.close(), 'close');
  return new URL(`${scheme}://127.0.0.1:${String(port)}`);
}
