import type { NextNode, NextNodeFact } from '../../model/plan.js';
import { podKey } from '../../model/pod.js';
import type { Resources } from '../../model/resources.js';
import { describeAmount } from '../../scheduling/filters/wording.js';
import { sourceOf, type FactKind } from '../state/templates/evidence.js';
import type { GroupTemplate } from '../state/templates/group-template.js';

function described(amounts: Resources): Record<string, string> {
  return Object.fromEntries(Object.entries(amounts).map(([name, amount]) => [name, describeAmount(name, amount)]));
}

/** DaemonSet pods, and the room that they leave, are those of the first zone. */
export function nextNodeOf({ nodeTemplate, zones }: GroupTemplate): NextNode {
  const { typeName, labels, taints, allocatable, attachLimits, devices, features, evidence } = nodeTemplate;
  const factsOf = (kind: NextNodeFact['kind'], field: FactKind, entries: [string, string | number][]): NextNodeFact[] =>
    entries
      .sort(([a], [b]) => (a < b ? -1 : 1))
      .map(([name, value]) => ({
        kind,
        name,
        value: String(value),
        source: sourceOf(evidence, field, name) ?? 'guess',
      }));
  const labelValues = Object.keys(labels).flatMap((key): [string, string][] => {
    const values = new Set(zones.flatMap(({ node }) => node.labels[key] ?? []));
    return values.size > 0 ? [[key, [...values].join(' or ')]] : [];
  });
  return {
    instanceType: typeName,
    zones: zones.map(({ zone }) => zone),
    facts: [
      ...factsOf('resource', 'allocatable', Object.entries(described(allocatable))),
      ...factsOf('attach-limit', 'attachLimits', Object.entries(attachLimits)),
      ...factsOf(
        'devices',
        'devices',
        Object.entries(devices).map(([driver, { names }]) => [driver, names.length]),
      ),
      ...factsOf(
        'feature',
        'features',
        features.map((name) => [name, 'yes']),
      ),
      ...factsOf('label', 'labels', labelValues),
      ...factsOf(
        'taint',
        'taints',
        taints.map(({ key, value, effect }) => [key, `${value}:${effect}`]),
      ),
    ],
    daemonPods: (zones[0]?.daemonPods ?? []).map((pod) => ({
      name: pod.isMirror ? 'a static pod' : podKey({ ...pod, name: pod.controller?.name ?? pod.name }),
      requests: described(pod.needs.requests),
    })),
    free: described(zones[0]?.free ?? {}),
  };
}
