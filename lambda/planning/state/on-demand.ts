import { isActive, type Instance } from '../../model/group.js';
import type { Node } from '../../model/node.js';
import type { GroupView } from './groups.js';

const CAPACITY_TYPE_LABELS = ['eks.amazonaws.com/capacityType', 'node.kubernetes.io/lifecycle', 'lifecycle'];

function isLabelledOnDemand({ labels }: Node): boolean | undefined {
  const value = CAPACITY_TYPE_LABELS.map((key) => labels[key]).find((each) => each !== undefined);
  return value === undefined ? undefined : !/spot/i.test(value);
}

/**
 * The active instances of a group with an on-demand base, each with its purchase option. Where neither EC2 nor a label
 * gives that, the oldest are taken for the base, since AWS launches it first.
 */
export function withPurchaseOptions({ group, managedNodes }: GroupView): Map<Instance, Instance> {
  const nodeOf = new Map(managedNodes.map(({ instance, node }) => [instance, node]));
  const createdAtMs = (instance: Instance): number => nodeOf.get(instance)?.createdAtMs ?? Number.MAX_SAFE_INTEGER;
  const known = group.instances
    .filter(isActive)
    .sort((a, b) => createdAtMs(a) - createdAtMs(b))
    .map((instance) => {
      const node = nodeOf.get(instance);
      return { instance, isOnDemand: instance.isOnDemand ?? (node && isLabelledOnDemand(node)) };
    });
  let unitsLeft = known.reduce(
    (left, { instance, isOnDemand }) => left - (isOnDemand ? instance.weight : 0),
    group.onDemandBaseUnits ?? 0,
  );
  return new Map(
    known.map(({ instance, isOnDemand }) => {
      const isBase = isOnDemand === undefined && unitsLeft > 0;
      if (isBase) unitsLeft -= instance.weight;
      return [instance, { ...instance, isOnDemand: isOnDemand ?? isBase }];
    }),
  );
}
