import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { matchesNodeTerms, matchesSelector, type Requirement } from '../../lambda/model/selector.js';

const keys = fc.constantFrom('app', 'tier', 'constructor');
const values = fc.constantFrom('', 'a', '1', '10');
const labelSets = fc.dictionary(keys, values, { noNullPrototype: true });
const operators = fc.constantFrom('In', 'NotIn', 'Exists', 'DoesNotExist', 'Gt', 'Lt');
const selectors = fc.array(fc.record({ key: keys, operator: operators, values: fc.array(values) }), { maxLength: 3 });

describe('selectors', () => {
  it('match everything when empty, and nothing when absent', () => {
    expect([matchesSelector([], {}), matchesSelector(undefined, {})]).toEqual([true, false]);
  });

  it("judge a key by the labels' own entries, and its negation the other way", () => {
    fc.assert(
      fc.property(labelSets, keys, fc.array(values), (labels, key, wanted) => {
        const holds = (operator: Requirement['operator']) =>
          matchesSelector([{ key, operator, values: wanted }], labels);
        const exists = Object.hasOwn(labels, key);
        const isIn = exists && wanted.includes(labels[key]!);
        expect([holds('Exists'), holds('DoesNotExist'), holds('In'), holds('NotIn')]).toEqual([
          exists,
          !exists,
          isIn,
          !isIn,
        ]);
      }),
    );
  });

  it('compare whole numbers by value, and nothing else', () => {
    const compare = (operator: 'Gt' | 'Lt', value: string, bound: string) =>
      matchesSelector([{ key: 'n', operator, values: [bound] }], { n: value });
    fc.assert(
      fc.property(fc.bigInt(), fc.bigInt(), (a, b) => {
        expect([compare('Gt', `${a}`, `${b}`), compare('Lt', `${a}`, `${b}`)]).toEqual([a > b, a < b]);
      }),
    );
    expect([compare('Gt', '1.5', '1'), compare('Lt', '', '1')]).toEqual([false, false]);
  });

  it('need all their requirements, where node terms need any one that is not empty', () => {
    fc.assert(
      fc.property(selectors, selectors, labelSets, (first, second, labels) => {
        const both = [first, second];
        expect(matchesSelector(both.flat(), labels)).toBe(both.every((each) => matchesSelector(each, labels)));
        const terms = both.map((each) => ({ labels: each, fields: [] }));
        expect(matchesNodeTerms(terms, labels)).toBe(
          both.some((each) => each.length > 0 && matchesSelector(each, labels)),
        );
      }),
    );
  });

  it("match a node's name by field", () => {
    const terms = [{ labels: [], fields: [{ key: 'metadata.name', operator: 'In' as const, values: ['n1'] }] }];
    expect([matchesNodeTerms(terms, {}, 'n1'), matchesNodeTerms(terms, {}, 'n2')]).toEqual([true, false]);
  });
});
