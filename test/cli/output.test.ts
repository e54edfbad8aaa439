import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { roughDuration, shellWord } from '../../cli/views/format.js';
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

  it('gives help for each command that it lists', async () => {
    const names = [...(await ebbtide(['--help'])).stdout.matchAll(/^ {2}([a-z]+) /gm)].map(([, name]) => name!);
    expect(names).toHaveLength(12);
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
    const { stderr } = await ebbtide(['plan', file('odd-error.json', node(name, { cpu: name }))]);
    expect(stderr).toContain('is malformed');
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
