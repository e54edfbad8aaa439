import { describe, expect, it } from 'vitest';
import { parseFlags } from '../../lambda/config/flags.js';
import { EMPTY_MEMORY } from '../../lambda/model/memory.js';
import type { Group } from '../../lambda/model/group.js';
import { readClusterState } from '../../lambda/planning/state/cluster-state.js';
import type { ScalableGroup } from '../../lambda/planning/state/groups.js';
import { indexInput } from '../../lambda/planning/state/input.js';
import type { ManagedNode } from '../../lambda/planning/state/nodes.js';
import { PlanState } from '../../lambda/planning/state/plan-state.js';
import { clusterOf, node } from '../support/objects.js';
import { group, NOW_MS, ZONE_A, ZONE_B } from '../support/planning.js';

/** A node's zone is the first letter of its name. */
function twoZones(name: string, nodes: string[], minSize = 0) {
  const instances = nodes.map((each) => ({ node: each, zone: each.startsWith('a') ? ZONE_A : ZONE_B }));
  return group(name, { zones: [ZONE_A, ZONE_B], instances, minSize });
}

function stateOf(groups: Group[], flags: string[] = []) {
  const nodes = groups.flatMap(({ instances }) => instances.map(({ id, zone }) => node(id.slice(2), { zone })));
  const snapshot = { cluster: clusterOf(nodes), groups, machines: {}, records: [] };
  const state = new PlanState(readClusterState(indexInput(snapshot, EMPTY_MEMORY, parseFlags(flags).settings, NOW_MS)));
  const view = (name: string) => state.cluster.nodes.find((each) => each.node.name === name) as ManagedNode;
  return { state, view };
}

describe('a removal', () => {
  const general = (minSize = 0) => [twoZones('general', ['a1', 'a2', 'b1', 'b2'], minSize)];

  it('that is undone takes nothing from the limits', () => {
    const { state, view } = stateOf(general(3), ['--max-scale-down-parallelism=1']);
    const objections = () => [
      state.budgets.holdOn(view('a2'), 'unneeded')?.reason,
      state.minimums.holdOn([view('a2')])?.reason,
      state.minimums.wouldUnbalance([view('a2')]),
      state.budgets.wouldUnbalance(view('a2')),
    ];
    const NONE = [undefined, undefined, false, false];
    expect(objections()).toEqual(NONE);
    state.whatIf(() => {
      state.budgets.charge(view('a1'), 'unneeded');
      state.minimums.remove(view('a1'));
      expect(objections()).toEqual(['Parallelism', 'MinSize', true, true]);
    });
    expect(objections()).toEqual(NONE);
  });

  it('counts once against a minimum, however often it is planned', () => {
    const { state, view } = stateOf(general(2));
    state.minimums.remove(view('a1'));
    state.minimums.remove(view('a1'));
    expect(state.minimums.holdOn([view('b1')])).toBeUndefined();
  });

  it('from two groups is judged by the zones of each', () => {
    const { state, view } = stateOf([...general(), twoZones('other', ['a3', 'a4', 'b3', 'b4'])]);
    expect(state.minimums.wouldUnbalance([view('a1'), view('a3')])).toBe(false);
  });
});

it('expects each launch in the zone that is then the emptiest', () => {
  const { state } = stateOf([twoZones('general', ['a1', 'a2', 'a3', 'b1'])]);
  const general = state.cluster.groups[0] as ScalableGroup;
  const zones = Array.from({ length: 5 }, () => {
    const { zone } = state.quotas.likeliestZones(general)[0]!;
    state.quotas.add(general, zone);
    return zone;
  });
  expect(zones).toEqual([ZONE_B, ZONE_B, ZONE_A, ZONE_B, ZONE_A]);
});
