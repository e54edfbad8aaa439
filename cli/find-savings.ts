import { estimateSavings, type Savings } from './savings/estimate.js';
import type { LoadedSituation } from './situation.js';
import type { Terminal } from './terminal/terminal.js';

/** The time limit starts once everything has been read. */
export async function findSavings(terminal: Terminal, loaded: LoadedSituation, timeLimitMs: number): Promise<Savings> {
  const catalog = await terminal.during('reading instance types and prices', loaded.readCatalog);
  const endsAtMs = performance.now() + timeLimitMs;
  return estimateSavings(loaded, catalog, () => {
    terminal.progress('planning with each change');
    return endsAtMs - performance.now();
  });
}
