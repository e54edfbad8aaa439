// The entry point of a measured function's process. It imports only types from the project, so it adds no load time.
import { pathToFileURL } from 'node:url';
import type { Invocation } from '../lambda/ports/ports.js';

export interface Usage {
  /** Of all threads, the garbage collector's and the compiler's too. */
  readonly cpuMs: number;
  readonly wallMs: number;
  /** The highest resident set size since the process started. */
  readonly peakMib: number;
}

interface Bundle {
  readonly handler: (event: unknown, invocation: Invocation) => Promise<unknown>;
}

const TIMEOUT_MS = 900_000;

async function reportUsageOf<Result>(work: () => Promise<Result>): Promise<Result> {
  const [cpuAtStart, startMs] = [process.cpuUsage(), performance.now()];
  const result = await work();
  const { user, system } = process.cpuUsage(cpuAtStart);
  const wallMs = performance.now() - startMs;
  process.send?.({
    cpuMs: (user + system) / 1000,
    wallMs,
    peakMib: process.resourceUsage().maxRSS / 1024,
  } satisfies Usage);
  return result;
}

const bundleUrl = pathToFileURL(process.argv[1] ?? '').href;
const { handler } = await reportUsageOf(() => import(bundleUrl) as Promise<Bundle>);

process.on('disconnect', () => process.exit());
process.on('message', (event) => {
  const deadlineMs = Date.now() + TIMEOUT_MS;
  const invocation = { awsRequestId: crypto.randomUUID(), getRemainingTimeInMillis: () => deadlineMs - Date.now() };
  // A failed iteration ends the process.
  void reportUsageOf(() => handler(event, invocation));
});
