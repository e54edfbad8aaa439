import { readFileSync, truncateSync } from 'node:fs';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { dump } from 'js-yaml';
import { describe, expect, it } from 'vitest';
import { MAX_FILE_MIB } from '../../cli/input/limits.js';
import { parseDocuments } from '../../cli/input/parse-documents.js';
import { MIB } from '../../lambda/model/resources.js';
import { node, pod } from '../support/objects.js';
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

describe('YAML', () => {
  // Each was printed so by kubectl 1.34.
  it.each([
    '0xdeadbeefdeadbeefdeadbeef',
    '12e4567',
    '0o77777777777777777777777777',
    `0b${'1'.repeat(70)}`,
    '.7e999',
    '<<',
    '=',
  ])('holds text in the unquoted %s', async (text) => {
    expect(await parseDocuments(`labels:\n  v: ${text}\n`)).toEqual([{ labels: { v: text } }]);
  });

  it('holds numbers, truths and nothing', async () => {
    expect(await parseDocuments('a: [-10, 0.5, 1e+06, true, False, null, ~]\nb:\n')).toEqual([
      { a: [-10, 0.5, 1e6, true, false, null, null], b: null },
    ]);
  });

  it('may end a line as kubectl does after a Unicode line separator', async () => {
    expect(await parseDocuments('note: |-\n  a\n\u2028  b\nkind: Pod\n')).toMatchObject([{ kind: 'Pod' }]);
  });

  it('may share an anchor among many pods, and merge it', async () => {
    const spec = '&spec { nodeSelector: { workload: batch }, containers: [{ resources: { requests: { cpu: 1 } } }] }';
    const specs = [spec, '&merged { <<: *spec, priority: 1 }', ...Array(50).fill('*merged')];
    const text = specs.map((each, index) => `- { kind: Pod, metadata: { name: p${index} }, spec: ${each} }\n`).join('');
    const { pods, notices } = await json(['plan', CLUSTER, ACCOUNT, file('anchored.yaml', text), NOW]);
    expect([pods.length, notices]).toEqual([expected.pods.length + 52, []]);
  });
});

describe('the rest of the plan goes on beside', () => {
  it('an odd object, which is named', async () => {
    const plan = await json(['plan', CLUSTER, ACCOUNT, file('odd-pod.json', pod('odd', { cpu: 'four' })), NOW]);
    expect(plan.scaleUps).toEqual(expected.scaleUps);
    expect(plan.notices).toMatchObject([{ object: 'Pod default/odd', message: expect.stringContaining('"four"') }]);
  });

  const withGroup = (name: string, fields: object) => ({
    ...account,
    AutoScalingGroups: account.AutoScalingGroups.map((each: any) =>
      each.AutoScalingGroupName === name ? { ...each, ...fields } : each,
    ),
  });
  const planWith = (...documents: object[]) =>
    json([
      'plan',
      CLUSTER,
      file('odd-account.json', documents),
      NOW,
      '--scale-down-unneeded-time=0s',
      '--scale-down-delay-after-add=0s',
    ]);

  it('an odd group, which keeps its nodes', async () => {
    expect((await planWith(account)).drains).toHaveLength(1);
    const plan = await planWith(withGroup('general', { MinSize: 'two' }));
    expect([plan.scaleUps, plan.drains]).toEqual([expected.scaleUps, []]);
    expect(plan.notices).toMatchObject([{ group: 'general', message: expect.stringContaining('MinSize') }]);
  });

  it.each([
    [withGroup('batch', { Instances: [{ InstanceId: 'i-1' }] })],
    [account, { Activities: [{ AutoScalingGroupName: 'batch', StatusCode: 'Failed', StartTime: 'noon' }] }],
  ])('an odd group, which does not grow: %#', async (...documents) => {
    const plan = await planWith(...documents);
    expect([plan.scaleUps.length, plan.drains.length]).toEqual([0, 1]);
  });

  it('an odd instance type that no group uses', async () => {
    const args = ['plan', CLUSTER, ACCOUNT, file('odd-type.json', { InstanceTypes: [{ InstanceType: 7 }] }), NOW];
    expect(await json(args)).toEqual(expected);
    expect((await ebbtide(args)).stderr).toContain('set aside InstanceTypes[0].InstanceType');
  });
});

describe('one line names the file and the cause for', () => {
  const deep = (open: string, close: string) => `${open.repeat(100_000)}1${close.repeat(100_000)}`;
  const nestedAliases = (wrap: (alias: string) => string, levels: number) =>
    Array.from(
      { length: levels },
      (_, level) => `a${level}: &a${level} ${wrap(level ? `*a${level - 1}` : 'x')}\n`,
    ).join('');

  it.each<[string, unknown, RegExp]>([
    ['an empty file', '', /is empty/],
    ['an empty line', '\n', /is empty/],
    ['a comment alone', '# nodes', /is empty/],
    ['an error message saved as output', 'No resources found', /is plain text/],
    ['a file of another tool', { name: 'left-pad' }, /nothing to plan from/],
    ['JSON that is cut short', pretty(list).slice(0, 2000), /not valid JSON: it is cut short/],
    ['a stray comma', '{\n "kind": "List",\n "items": [],\n}', /not valid JSON: line 4/],
    ['a tab in YAML', 'kind: Node\nmetadata:\n\tname: a\n', /not valid YAML: line 3: tab/],
    ['compressed data', gzipSync(yaml), /not UTF-8 text/],
    ['a List of something else', { kind: 'List', items: [7] }, /holds 7 where an object belongs/],
    ['a list of groups that is none', { AutoScalingGroups: 'general' }, /AutoScalingGroups: .*expected array/],
    ['a YAML list that holds itself', 'kind: List\nitems: &all [*all, *all]', /alias nested inside its own anchor/],
    [
      'nested aliases',
      `${nestedAliases((alias) => `[${Array(10).fill(alias).join()}]`, 12)}kind: Pod`,
      /nested aliases/,
    ],
    ['a chain of aliases', `${nestedAliases((alias) => `[${alias}]`, 20_000)}kind: Pod`, /nested more than 100 levels/],
    ['deep YAML', `kind: Pod\nmetadata: ${deep('[', ']')}`, /nested more than 100 levels/],
    ['deep JSON lists', `{"kind":"List","items":${deep('[', ']')}}`, /nested more than 100 levels/],
    ['deep JSON of no kind', deep('{"a":', '}'), /nested more than 100 levels/],
    [
      'a deep label',
      `{"kind":"Pod","metadata":{"name":"p","labels":${deep('{"a":', '}')}}}`,
      /nested more than 100 levels/,
    ],
    ['a deep group', `{"AutoScalingGroups":${deep('[', ']')}}`, /nested more than 100 levels/],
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
