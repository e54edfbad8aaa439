import type { Pod } from '../model/pod.js';
import type { DeletionRecord } from '../model/record.js';
import type { AuditEntry } from '../ports/audit.js';
import type { ClusterEvent } from '../ports/cluster.js';

export function podSubject({ name, namespace, uid }: Pod): ClusterEvent['subject'] {
  return { kind: 'Pod', name, namespace, uid };
}

export function nodeSubject({ node }: DeletionRecord): ClusterEvent['subject'] | undefined {
  return node && { kind: 'Node', ...node };
}

/** The fields that every line about a removal has. */
export function aboutRemoval(
  record: DeletionRecord,
): Pick<AuditEntry, 'node' | 'group' | 'instanceId' | 'removalId' | 'dollarsPerHour'> {
  const { node, group, instanceId, removalId, dollarsPerHour } = record;
  return { node: node?.name, group, instanceId, removalId, dollarsPerHour };
}
