import { describe, expect, test } from 'vitest';
import {
  affinity,
  antiAffinity,
  HOSTNAME,
  namespace,
  node,
  pod,
  type PodOptions,
  required,
  spread,
  ZONE,
} from '../support/objects.js';
import { verdicts } from './support.js';

const WEB = { app: 'web' };
const DB = { app: 'db' };
const NODES = [node('a1', { zone: 'a' }), node('a2', { zone: 'a' }), node('b1', { zone: 'b' })];
const ZONELESS = node('z', { metadata: { labels: {} } });
const web = (key: string, on: string, options: PodOptions = {}) => pod(key, { node: on, labels: WEB, ...options });

describe('pod affinity', () => {
  const NO = 'PodAffinity';

  test('the pod follows its peer into the domain', () => {
    expect(verdicts(NODES, web('w', 'a1'), pod('p', { spec: affinity(ZONE, WEB) }))).toEqual(['fits', 'fits', NO]);
  });

  test('the first of pods that attract each other goes to any node with the label', () => {
    const spec = affinity(ZONE, WEB);
    expect(verdicts(NODES, ZONELESS, pod('p', { labels: WEB, spec }))).toEqual(['fits', 'fits', 'fits', NO]);
    expect(verdicts(NODES, pod('p', { labels: DB, spec }))).toEqual([NO, NO, NO]);
  });

  test('one pod must match all the terms', () => {
    const terms = [WEB, { tier: 'front' }].map((matchLabels) => ({
      topologyKey: ZONE,
      labelSelector: { matchLabels },
    }));
    const halves = [web('w', 'a1'), pod('f', { node: 'a1', labels: { tier: 'front' } })];
    const whole = pod('both', { node: 'b1', labels: { ...WEB, tier: 'front' } });
    const spec = { affinity: { podAffinity: required(terms) } };
    expect(verdicts(NODES, halves, whole, pod('p', { spec }))).toEqual([NO, NO, 'fits']);
  });
});

describe('pod anti-affinity', () => {
  const NO = 'PodAntiAffinity';

  test('a node without the label is in no domain', () => {
    const bound = [web('w', 'a1'), web('x', 'z')];
    expect(verdicts(NODES, ZONELESS, bound, pod('p', { spec: antiAffinity(ZONE, WEB) }))).toEqual([
      NO,
      NO,
      'fits',
      'fits',
    ]);
  });

  test('a bound pod repels too, in its own namespace', () => {
    const repeller = pod('r', { node: 'a1', spec: antiAffinity(HOSTNAME, WEB) });
    expect(verdicts(NODES, repeller, pod('p', { labels: WEB }))).toEqual([NO, 'fits', 'fits']);
    expect(verdicts(NODES, repeller, pod('shop/p', { labels: WEB }))).toEqual(['fits', 'fits', 'fits']);
  });

  test.each([
    [{}, [NO, 'fits', 'fits']],
    [{ namespaces: ['batch'] }, ['fits', 'fits', NO]],
    [{ namespaceSelector: {} }, [NO, NO, NO]],
    [{ namespaceSelector: { matchLabels: { tier: 'prod' } } }, ['fits', NO, 'fits']],
    [{ namespaces: ['batch'], namespaceSelector: { matchLabels: { tier: 'prod' } } }, ['fits', NO, NO]],
    [{ labelSelector: undefined }, ['fits', 'fits', 'fits']],
  ])('namespaces: %j', (term, expected) => {
    const bound = [web('w', 'a1'), web('shop/w', 'a2'), web('batch/w', 'b1')];
    const subject = pod('p', { spec: antiAffinity(HOSTNAME, WEB, term) });
    expect(verdicts(namespace('shop', { tier: 'prod' }), NODES, bound, subject)).toEqual(expected);
  });

  test.each([
    ['matchLabelKeys', [NO, 'fits', 'fits']],
    ['mismatchLabelKeys', ['fits', NO, 'fits']],
  ])('%s', (field, expected) => {
    const revision = (value: string) => ({ labels: { ...WEB, revision: value } });
    const subject = pod('p', { ...revision('1'), spec: antiAffinity(HOSTNAME, WEB, { [field]: ['revision'] }) });
    expect(verdicts(NODES, web('w', 'a1', revision('1')), web('x', 'a2', revision('2')), subject)).toEqual(expected);
  });
});

describe('topology spread', () => {
  const NO = 'TopologySpread';
  const subject = (constraint = {}, spec = {}) =>
    pod('p', { labels: WEB, spec: { ...spread(ZONE, WEB, constraint), ...spec } });

  test.each([
    [{}, [NO, NO, 'fits', NO]],
    [{ maxSkew: 2 }, ['fits', 'fits', 'fits', NO]],
    [{ whenUnsatisfiable: 'ScheduleAnyway' }, ['fits', 'fits', 'fits', 'fits']],
    [{ labelSelector: {} }, ['fits', 'fits', 'fits', NO]],
  ])('one pod in zone a: %j', (constraint, expected) => {
    expect(verdicts(NODES, ZONELESS, web('w', 'a1'), subject(constraint))).toEqual(expected);
  });

  test('terminating pods and other namespaces do not count', () => {
    const bound = [web('w', 'a1', { deletedAt: '2026-01-01T00:00:00Z' }), web('shop/w', 'a1')];
    expect(verdicts(NODES, bound, subject())).toEqual(['fits', 'fits', 'fits']);
  });

  test('with fewer domains than minDomains, the least count is zero', () => {
    const bound = [web('w', 'a1'), web('x', 'b1')];
    expect(verdicts(NODES, bound, subject({ minDomains: 2 }))).toEqual(['fits', 'fits', 'fits']);
    expect(verdicts(NODES, bound, subject({ minDomains: 3 }))).toEqual([NO, NO, NO]);
  });

  test('a domain that the pod does not select counts only when its affinity is ignored', () => {
    const inZoneA = { nodeSelector: { [ZONE]: 'a' } };
    expect(verdicts(NODES, web('w', 'a1'), subject({}, inZoneA))[0]).toBe('fits');
    expect(verdicts(NODES, web('w', 'a1'), subject({ nodeAffinityPolicy: 'Ignore' }, inZoneA))[0]).toBe(NO);
  });

  test('a tainted domain counts unless taints are honoured', () => {
    const nodes = [node('a1', { zone: 'a' }), node('b1', { zone: 'b', taints: ['spot:NoSchedule'] })];
    expect(verdicts(nodes, web('w', 'a1'), subject())[0]).toBe(NO);
    expect(verdicts(nodes, web('w', 'a1'), subject({ nodeTaintsPolicy: 'Honor' }))[0]).toBe('fits');
  });
});
