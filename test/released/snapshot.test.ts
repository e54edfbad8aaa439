import { expect, it, onTestFinished } from 'vitest';
import { readSnapshotFile, snapshotFileOf } from '../../cli/input/snapshot-file.js';
import { defaultSettings } from '../../lambda/config/defaults.js';
import { EMPTY_MEMORY } from '../../lambda/model/memory.js';
import manifest from '../../package.json' with { type: 'json' };
import { file, json } from '../cli/support.js';
import { released } from './fixtures.js';

const saved = released('snapshot.json');

it.each(['0.1.0', '7.3.0'])('opens a snapshot of 0.1.0 whole in release %s', (release) => {
  const { version } = manifest;
  onTestFinished(() => void Object.assign(manifest, { version }));
  manifest.version = release;

  const situation = readSnapshotFile(released('snapshot.json'));

  expect(situation).toMatchObject(saved.situation);
  expect(snapshotFileOf(situation)).toMatchObject({ version: '0.1.0', takenBy: release });
});

it('gives the settings and the sections of memory that a snapshot lacks their defaults', () => {
  const older = released('snapshot.json');
  delete older.situation.settings.expanders;
  delete older.situation.memory.purchases;
  older.situation.settings.maxDrainParallelism = 3;

  const { settings, memory } = readSnapshotFile(older);

  expect(settings).toMatchObject({ expanders: defaultSettings().expanders, maxDrainParallelism: 3 });
  expect(Object.keys(memory)).toEqual(expect.arrayContaining(Object.keys(EMPTY_MEMORY)));
});

it('plans from a snapshot of 0.1.0, with its time, its drain and a pod of a custom controller', async () => {
  const { plannedAt, nodes } = await json(['plan', file('released.json', saved)]);

  expect(plannedAt).toBe('2026-12-30T07:45:28Z');
  expect(nodes).toHaveLength(saved.situation.snapshot.cluster.nodes.length);
  expect(nodes[0]).toMatchObject({ name: 'general-a-1', drain: { cause: 'unneeded', phase: 'draining' } });
  expect(nodes[1].blockers).toContainEqual(expect.objectContaining({ pod: 'data/kafka-0', reason: 'NotReplicated' }));
});
