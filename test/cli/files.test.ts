import { readFileSync, truncateSync } from 'node:fs';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { dump } from 'js-yaml';
import { describe, expect, it } from 'vitest';
import { MAX_FILE_MIB } from '../../cli/input/limits.js';
import { MIB } from '../../lambda/model/resources.js';
import { node } from '../support/objects.js';
import { ACCOUNT, CLUSTER, ebbtide, exampleAccount, exampleObjects, file, folder, json, NOW } from './support.js';

const objects = exampleObjects();
const account = exampleAccount();
const list = { apiVersion: 'v1', kind: 'List', items: objects };
const yaml = readFileSync(CLUSTER, 'utf8');
const pretty = (value: unknown) => JSON.stringify(value, undefined, 4);
const utf16 = (text: string) => Buffer.from(`\ufeff${text}`, 'utf16le');
const expected = await json(['plan', CLUSTER, ACCOUNT, NOW]);

describe('the same plan comes from', () => {
  const typedLists = [...new Set(objects.map(({ kind }) => kind))].map((kind) => ({
    kind: `${kind}List`,
    items: objects.filter((object) => object.kind === kind).map(({ kind, apiVersion, ...rest }) => rest),
  }));
  const strangers = [
    { apiVersion: 'v1', kind: 'Service', metadata: { name: 'web' } },
    { apiVersion: 'longhorn.io/v1beta2', kind: 'Node', metadata: { name: 'storage' } },
  ];

  it.each<[string, unknown[]]>([
    ['a JSON List', [list, account]],
    ['a YAML List', [dump(list), dump(account)]],
    ['the files in another order', [account, list]],
    ['the objects in another order', [objects.toReversed(), account]],
    ['a file an object', [...objects, ...Object.entries(account).map(([key, value]) => ({ [key]: value }))]],
    ['one YAML file with everything', [`${yaml}\n---\n${dump(account)}`]],
    ['YAML followed by JSON', [`${yaml}\n---\n${pretty(account)}`]],
    ['JSON followed by YAML', [`${pretty(account)}\n---\n${yaml}`]],
    ['JSON documents in a row', [[...objects, account].map(pretty).join('\n')]],
    ['JSON lines', [[...objects, account].map((object) => JSON.stringify(object)).join('\n')]],
    ["the API server's typed lists", [...typedLists, account]],
    ['CRLF', [yaml, pretty(account)].map((text) => text.replaceAll('\n', '\r\n'))],
    ['a byte order mark', [`\ufeff${yaml}`, `\ufeff${pretty(account)}`]],
    ['UTF-16, as PowerShell redirects', [utf16(yaml), utf16(pretty(account)).swap16()]],
    ['empty YAML documents', [`---\n# nothing\n---\n${yaml}\n---\n`, account]],
    ['an empty List beside the rest', [list, account, { kind: 'List', items: [] }, { kind: 'PodList', items: null }]],
    ['a YAML list that holds itself', [list, account, 'kind: List\nitems: &all [*all, *all]']],
    ['overlapping files', [list, list, account, account]],
    ['unknown kinds', [[...objects, ...strangers], account, { Reservations: [] }]],
    ['unknown fields', [objects.map((object) => ({ ...object, extra: [1] })), { ...account, NextToken: null }]],
  ])('%s', async (_, contents) => {
    const paths = contents.map((content, index) => file(`part ${index}.txt`, content));
    expect(await json(['plan', ...paths, NOW])).toEqual(expected);
  });

  it('standard input', async () => {
    expect(await json(['plan', '-', ACCOUNT, NOW], { stdin: yaml })).toEqual(expected);
  });
});

it('says which kinds it passed over, so that a misspelt one is noticed', async () => {
  const { code, stderr } = await ebbtide(['plan', CLUSTER, file('typo.json', { ...node('n'), kind: 'node' })]);
  expect(code).toBe(0);
  expect(stderr).toMatch(/typo\.json: passed over .*: 1 node/);
});

it('says that a connection option means nothing beside files', async () => {
  const { code, stderr } = await ebbtide(['plan', CLUSTER, '--kubeconfig=/etc/kubernetes/kubeconfig']);
  expect(code).toBe(0);
  expect(stderr).toMatch(/--kubeconfig is ignored/);
});

it('names a missing piece, with the command that fetches it', async () => {
  const { LaunchTemplateVersions, ...rest } = account;
  const { stdout } = await ebbtide(['plan', CLUSTER, file('partial.json', rest), NOW]);
  expect(stdout).toMatch(/aws ec2 describe-launch-template-versions --launch-template-/);
});

describe('one line names the file and the cause for', () => {
  it.each<[string, unknown, RegExp]>([
    ['an empty file', '\n', /is empty/],
    ['an error message saved as output', 'No resources found', /is plain text/],
    ['a file of another tool', { name: 'left-pad' }, /nothing to plan from/],
    ['JSON that is cut short', pretty(list).slice(0, 2000), /not valid JSON: it is cut short/],
    ['a stray comma', '{\n "kind": "List",\n "items": [],\n}', /not valid JSON: line 4/],
    ['a tab in YAML', 'kind: Node\nmetadata:\n\tname: a\n', /not valid YAML: line 3: tab/],
    ['compressed data', gzipSync(yaml), /not UTF-8 text/],
    ['a List of something else', { kind: 'List', items: [7] }, /holds 7 where an object belongs/],
    ['a wrong size', { AutoScalingGroups: [{ ...account.AutoScalingGroups[0], MinSize: 'two' }] }, /\[0\]\.MinSize/],
  ])('%s', async (_, content, cause) => {
    const { code, stdout, stderr } = await ebbtide(['plan', file('bad.input', content)]);
    const failure = stderr.slice(stderr.indexOf('ebbtide: '));
    expect({ code, stdout }).toEqual({ code: 1, stdout: '' });
    expect(failure).toMatch(/^ebbtide: .*bad\.input: .*\n$/);
    expect(failure).toMatch(cause);
  });

  it('a missing file and a folder', async () => {
    expect((await ebbtide(['plan', join(folder, 'gone.json')])).stderr).toMatch(
      /gone\.json: no such file or directory\n$/,
    );
    expect((await ebbtide(['plan', folder])).stderr).toMatch(/is a directory/);
  });

  it('a file over the limit, before any file is read', async () => {
    const huge = file('huge.json', '');
    truncateSync(huge, MAX_FILE_MIB * MIB + 1);
    const { stderr } = await ebbtide(['plan', file('broken.json', '{"'), huge]);
    expect(stderr).toMatch(/huge\.json: is over the limit of 500 MiB/);
  });

  it('standard input that never ends', async () => {
    const chunk = Buffer.alloc(MIB);
    const endless = {
      *[Symbol.iterator]() {
        for (;;) yield chunk;
      },
    };
    expect((await ebbtide(['plan', '-'], { stdin: endless })).stderr).toMatch(/standard input: is over the limit/);
  });
});
