import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import type { WorldOptions } from '../../sim/world.js';
import { ANCHOR, general, NOTHING_TO_GAIN, on, ONE_OF_TWO, PINNED, started } from './savings-worlds.js';
import { folder } from './support.js';
import { ebbtideIn } from './world.js';

async function reportOf(options: WorldOptions) {
  const path = join(folder, 'savings.html');
  await ebbtideIn(await started(options), ['plan', `--report=${path}`]);
  return readFileSync(path, 'utf8');
}

/** The figure at the top of the page that prices the blocked nodes. */
const blockedFigureIn = (page: string) => /<b>([^<]*)<\/b>[^<]*(?:for the undrainable|blocking)/.exec(page)?.[1];

describe('the report', () => {
  it.each([
    ...Object.entries(NOTHING_TO_GAIN),
    ['the blocker itself has nowhere to go', general(2, [ANCHOR, on(2, 'cache', { ...PINNED, cpu: 1.5 })])] as const,
  ])('puts no price on a blocker where %s', async (_, options) => {
    const page = await reportOf(options);
    expect(page).toContain('class="tile under-utilized-undrainable"');
    expect(blockedFigureIn(page) ?? '$0/month').toBe('$0/month');
  });

  it('prices only the blocked nodes that would go, and lists each saving with its risk', async () => {
    const page = await reportOf(ONE_OF_TWO);
    expect(blockedFigureIn(page)).toBe('$140/month');
    expect(page).toMatch(
      /<h2>Savings<\/h2>[^]*\$140\/month[^]*Deployment default\/cache[^]*Risk: Its pods are evicted/,
    );
  });
});
