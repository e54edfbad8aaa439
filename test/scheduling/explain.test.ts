import { expect, test } from 'vitest';
import { fitsNodes } from '../../lambda/scheduling/explain.js';
import {
  affinity,
  antiAffinity,
  clusterOf,
  HOSTNAME,
  node,
  pod,
  type PodOptions,
  type RawObject,
  spread,
} from '../support/objects.js';

const WEB = { app: 'web' };
const nominee = (name: string, options: PodOptions) => pod(name, { ...options, status: { nominatedNodeName: 'a' } });

function fitsOfP(...pods: RawObject[]) {
  const cluster = clusterOf(node('a'), node('b'), pods);
  return fitsNodes(
    cluster,
    cluster.pods.filter(({ nodeName }) => !nodeName),
  ).get('default/p');
}

test('each pod is judged alone', () => {
  expect(fitsOfP(pod('q', { cpu: '3' }), pod('r', { cpu: '3' }), pod('p', { cpu: '3' }))).toEqual(['a', 'b']);
});

test.each([
  [1, ['b']],
  [0, ['b']],
  [-1, ['a', 'b']],
])('a nominated pod of priority %i leaves %j to one of priority 0', (priority, expected) => {
  expect(fitsOfP(nominee('q', { cpu: '3', spec: { priority } }), pod('p', { cpu: '3' }))).toEqual(expected);
});

test("a pod's own nomination does not stand in its way", () => {
  expect(fitsOfP(pod('q', { cpu: '3' }), nominee('p', { cpu: '3' }))).toEqual(['a', 'b']);
});

test('a nominated pod satisfies no affinity, as it may never arrive', () => {
  expect(fitsOfP(nominee('q', { labels: WEB }), pod('p', { spec: affinity(HOSTNAME, WEB) }))).toEqual([]);
});

test("a nominated pod's anti-affinity counts only where the scheduler runs that plugin anyway", () => {
  const repeller = nominee('q', { spec: antiAffinity(HOSTNAME, WEB) });
  expect(fitsOfP(repeller, pod('p', { labels: WEB }))).toEqual(['a', 'b']);
  expect(fitsOfP(repeller, pod('p', { labels: WEB, spec: antiAffinity(HOSTNAME, { app: 'db' }) }))).toEqual(['b']);
});

test('an empty spread selector counts nominated pods, and no bound ones', () => {
  expect(fitsOfP(nominee('q', {}), pod('x', { node: 'b' }), pod('p', { spec: spread(HOSTNAME, {}) }))).toEqual(['b']);
});
