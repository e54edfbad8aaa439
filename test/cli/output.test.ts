import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it, onTestFinished, vi } from 'vitest';
import { roughDuration, shellWord } from '../../cli/format.js';
import { demoPage } from '../../cli/report/demo.js';
import { Terminal } from '../../cli/terminal/terminal.js';
import { textOf } from '../../cli/terminal/text.js';
import { demoView } from '../../cli/views/demo.js';
import type { DemoResult } from '../../sim/demo/result.js';
import { node, pod } from '../support/objects.js';
import { ACCOUNT, CLUSTER, ebbtide, exampleAccount, file, folder, json, NOW } from './support.js';

const ESCAPE = '\u001b';
const PLAN = ['plan', CLUSTER, ACCOUNT, NOW];

describe('the terminal', () => {
  it('has colour only when it is one, and NO_COLOR is not set', async () => {
    expect((await ebbtide(PLAN, { terminal: {} })).stdout).toContain(`${ESCAPE}[31m`);
    expect((await ebbtide(PLAN)).stdout).not.toContain(ESCAPE);
    expect((await ebbtide(PLAN, { terminal: {}, env: { NO_COLOR: '1' } })).stdout).not.toContain(ESCAPE);
  });

  it('folds prose to its width without losing a word', async () => {
    const folded = (await ebbtide(PLAN, { terminal: { columns: 80 }, env: { NO_COLOR: '1' } })).stdout;
    expect(folded.split('\n').filter((line) => line.length > 80)).toEqual([]);
    expect(folded.split(/\s+/)).toEqual((await ebbtide(PLAN)).stdout.split(/\s+/));
  });

  it('shows progress only on a long read, and wipes it before the result', async () => {
    vi.useFakeTimers();
    onTestFinished(() => void vi.useRealTimers());
    let screen = '';
    const stream = { isTTY: true, write: (text: string) => (screen += text) };
    const terminal = new Terminal({ stdin: process.stdin, stdout: stream, stderr: stream, env: {} });
    await terminal.during('reading', async () => void vi.advanceTimersByTime(500));
    expect(screen).toBe('');
    await terminal.during('reading', async () => void vi.advanceTimersByTime(1500));
    terminal.printJson(1);
    expect(screen).toBe(`\r${ESCAPE}[Kreading… 2s\r${ESCAPE}[K1\n`);
  });

  it('gives help for each command that it lists', async () => {
    const names = [...(await ebbtide(['--help'])).stdout.matchAll(/^ {2}([a-z]+) /gm)].map(([, name]) => name!);
    expect(names).toHaveLength(16);
    for (const name of names) {
      expect(await ebbtide([name, '--help'])).toMatchObject({ code: 0, stdout: expect.stringContaining('--output') });
    }
    expect(await ebbtide(['paln'])).toMatchObject({ code: 2, stderr: expect.stringContaining('Did you mean plan?') });
  });
});

describe("users' text stays text", () => {
  const name = `"><img src=x>&amp;${ESCAPE}[2J\u009b\u202e\n`;
  const account = exampleAccount();
  account.AutoScalingGroups[0].AutoScalingGroupName = name;
  const objects = [
    node(name),
    pod('waiting', { cpu: '500', metadata: { name }, spec: { nodeSelector: { [name]: name } } }),
  ];
  const args = ['plan', CLUSTER, file('odd.json', [...objects, account]), NOW, '--explain'];
  const hasControls = (text: string) => /[\p{Cc}\p{Bidi_Control}]/u.test(text.replaceAll('\n', ''));

  it('in the terminal', async () => {
    const { stdout } = await ebbtide(args);
    expect(stdout).toContain('"><img src=x>&amp;\\u001b[2J\\u009b\\u202e\\u000a');
    expect(hasControls(stdout)).toBe(false);
  });

  it('in JSON, which still parses to the same name', async () => {
    expect(hasControls((await ebbtide([...args, '-o', 'json'])).stdout)).toBe(false);
    expect((await json(args)).nodes.map((each: any) => each.name)).toContain(name);
  });

  it('in an error', async () => {
    const { stderr } = await ebbtide(['plan', file('odd-error.json', { kind: 'List', items: [name] })]);
    expect(stderr).toContain('where an object belongs');
    expect(hasControls(stderr)).toBe(false);
  });

  it('in the page', async () => {
    const path = join(folder, 'odd.html');
    await ebbtide([...args, `--report=${path}`]);
    const page = readFileSync(path, 'utf8');
    expect(page).toContain('&#34;&#62;&#60;img src=x&#62;&#38;amp;');
    expect(page).not.toContain('<img');
    expect(hasControls(page)).toBe(false);
  });

  it('in a command to paste', () => {
    expect(shellWord("it's $HOME")).toBe(`'it'\\''s $HOME'`);
  });
});

describe('the report', () => {
  it('draws each node by state and utilization, with its blockers, and needs no other file', async () => {
    const path = join(folder, 'plan.html');
    await ebbtide([...PLAN, '--report', path]);
    const page = readFileSync(path, 'utf8');
    expect(page.match(/<a\s+class="tile /g)).toHaveLength(4);
    expect(page.match(/class="tile future"/g)).toHaveLength(2);
    expect(page).toMatch(/class="tile under-utilized-undrainable"\s+style="--used: 6%"/);
    expect(page).toMatch(/shop\/debug-shell<\/code> <b>NotReplicated/);
    expect(page).not.toMatch(/<script|<link|src=|url\(|href="[^#]/);
  });

  it('draws a demo: demand against capacity, each drain, and any broken promise', async () => {
    const hours = (count: number) => count * 3_600_000;
    const drain = {
      node: 'a',
      group: 'g',
      cause: 'unneeded',
      startedAtMs: hours(1),
      endedAtMs: hours(4),
      outcome: 'terminated',
    } as const;
    const counts = {
      iterations: 9,
      nodesLaunched: 2,
      nodesRemoved: 1,
      peakNodes: 3,
      drainsCancelled: 1,
      podsEvicted: 4,
      crashes: 0,
    };
    const result: DemoResult = {
      ...{ startedAtMs: 0, endedAtMs: hours(8), scanIntervalMs: 60_000, plan: await json(PLAN) },
      timeline: [{ atMs: hours(1), kind: 'drain', message: 'a is empty.' }],
      summary: { ...counts, longestDrainMs: hours(3), longestPendingMs: 0, violations: ['P1 was broken'] },
      samples: [0, 4].map((hour) => ({
        atMs: hours(hour),
        demandCores: hour,
        capacityCores: 8,
        nodes: 2,
        pendingPods: 0,
      })),
      drains: [drain, { ...drain, node: 'b', endedAtMs: hours(2), outcome: 'cancelled' }],
    };
    const { markup } = demoPage(result);
    // Half way along, demand rises to half the height.
    expect(markup).toMatch(/class="demand"\s+d="M52 188H52V188H576V98H1100"/);
    expect(markup).toMatch(/a: terminated after 3h[^]*b: cancelled after 1h[^]*a is empty/);
    expect(markup).toContain('P1 was broken');
    const text = demoView(result)
      .map((line) => line.map(textOf).join(''))
      .join('\n');
    expect(text).toMatch(/01:00 +drain +a is empty[^]*1 violation of the promises.\n +P1 was broken/);
  });

  it('names a path that it cannot write', async () => {
    const { code, stderr } = await ebbtide([...PLAN, `--report=${join(folder, 'no/plan.html')}`]);
    expect(code).toBe(1);
    expect(stderr).toMatch(/cannot write .*plan\.html: no such file or directory/);
  });
});

it.each([
  [-5, '0s'],
  [59_999, '59s'],
  [3_600_000, '1h'],
  [10_799_000, '2h59m'],
])('shows %d ms as %s', (durationMs, text) => {
  expect(roughDuration(durationMs)).toBe(text);
});
