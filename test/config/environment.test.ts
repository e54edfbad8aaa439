import { expect, it } from 'vitest';
import { environmentOf, readEnvironment } from '../../lambda/config/environment.js';
import { problemsOf } from './support.js';

it('carries flags and addresses to a function', () => {
  const environment = environmentOf(['--cluster-name=demo', '--nodes=0:2:a "b"'], { tickQueueUrl: 'queue' });
  const { settings, deployment } = readEnvironment(environment);
  expect(settings.explicitGroups).toEqual([{ name: 'a "b"', min: 0, max: 2 }]);
  expect(deployment).toEqual({ tableName: 'ebbtide-demo', tickQueueUrl: 'queue' });
});

it.each([
  [undefined, 'EBBTIDE_FLAGS must hold a JSON list of flags'],
  ['--cluster-name=demo', 'EBBTIDE_FLAGS must hold a JSON list of flags'],
  ['[]', 'EBBTIDE_FLAGS has no --cluster-name'],
])('refuses EBBTIDE_FLAGS=%s', (flags, problem) => {
  expect(problemsOf(() => readEnvironment({ EBBTIDE_FLAGS: flags }))).toEqual([problem]);
});
