import { expect, it } from 'vitest';
import { inNameOrder } from '../../cli/input/name-order.js';
import { snapshotFileOf } from '../../cli/input/snapshot-file.js';
import { groupsFrom } from '../../lambda/aws/convert/groups.js';
import { parseFlags } from '../../lambda/config/flags.js';
import { newRecord } from '../../lambda/drain/records.js';
import { EMPTY_MEMORY } from '../../lambda/model/memory.js';
import { clusterOf } from '../support/objects.js';
import { ACCOUNT, CLUSTER, ebbtide, exampleAccount, exampleObjects, file, json, NOW } from './support.js';

const FLAG = '--scale-down-unneeded-time=0s';
const { settings } = parseFlags([FLAG]);
const snapshot = {
  cluster: inNameOrder(clusterOf(exampleObjects())),
  groups: groupsFrom(exampleAccount(), settings),
  machines: {},
  records: [],
};
const situation = { snapshot, memory: EMPTY_MEMORY, settings, nowMs: Date.parse('2026-06-01T12:00:00Z') };
const saved = snapshotFileOf(situation);

it('brings its own time and settings, which flags override', async () => {
  const path = file('snapshot.json', saved);
  expect(await json(['plan', path])).toEqual(await json(['plan', CLUSTER, ACCOUNT, NOW, FLAG]));
  expect((await json(['plan', path, '--scale-down-enabled=false'])).drains).toEqual([]);
});

it("leaves out a lifecycle hook's token", () => {
  const hooks = [{ name: 'drain', token: 'the-token', heartbeatTimeoutMs: 1 }];
  const record = newRecord(
    { instanceId: 'i-1', group: 'g', clusterUid: 'c', cause: 'lifecycle-hook', hooks },
    undefined,
    0,
  );
  const text = JSON.stringify(snapshotFileOf({ ...situation, snapshot: { ...snapshot, records: [record] } }));
  expect(text).toContain('lifecycle-hook');
  expect(text).not.toContain('the-token');
});

it.each([
  ['of a newer schema', [{ ...saved, version: '9.0.0' }], /0\.json: .* schema version "9\.0\.0".* Upgrade Ebbtide/],
  ['of no schema', [{ ...saved, version: undefined }], /0\.json: .* schema version none/],
  ['with parts missing', [{ ...saved, situation: { ...situation, snapshot: {} } }], /0\.json: .* parts missing/],
  ['beside other files', [saved, exampleAccount()], /Give it alone/],
])('refuses a snapshot %s', async (_, contents, cause) => {
  const paths = contents.map((content, index) => file(`${index}.json`, content));
  expect(await ebbtide(['plan', ...paths])).toMatchObject({ code: 1, stderr: expect.stringMatching(cause) });
});
