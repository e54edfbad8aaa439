import { inspect } from 'node:util';
import { allocatedNodeOf } from './cluster/device-requests.js';
import { isDaemon, isReady } from './cluster/facts.js';
import type { NodeObject, PodObject } from './cluster/objects.js';
import { describeCall } from './runtime/call.js';
import type { WorldView } from './world-view.js';

function nodeState(node: NodeObject | undefined): string {
  if (node === undefined) return 'gone';
  const taints = (node.spec.taints ?? []).map(({ key }) => key);
  return ['present', ...(node.spec.unschedulable ? ['cordoned'] : []), ...taints].join(' ');
}

function podState(pod: PodObject | undefined): string {
  if (pod === undefined) return 'gone';
  if (pod.metadata.deletionTimestamp !== undefined) return `deleting until ${pod.metadata.deletionTimestamp}`;
  if (pod.status.phase === 'Succeeded') return 'finished';
  if (pod.spec.nodeName !== undefined) return `${isReady(pod) ? 'Ready ' : ''}on ${pod.spec.nodeName}`;
  return `pending ${pod.status.nominatedNodeName ?? pod.status.conditions?.[0]?.reason ?? ''}`;
}

/** Writes to the trace whatever changes: objects, instances, records, and each write or fault of a call. */
export function narrate({ trace, cluster, account, gate, records, autoscaler }: WorldView): void {
  cluster.store.nodes.onChange(({ before, after }) => {
    const { metadata, spec } = after ?? before ?? {};
    if (nodeState(before) === nodeState(after)) return;
    trace.note(`node ${metadata?.name} (${spec?.providerID.slice(-4)}) ${nodeState(after)}`);
  });
  cluster.store.pods.onChange(({ before, after }) => {
    const pod = after ?? before;
    if (pod === undefined || isDaemon(pod) || podState(before) === podState(after)) return;
    trace.note(`pod ${pod.metadata.name} ${podState(after)}`);
  });
  cluster.store.resourceslices.onChange(({ before, after }) => {
    trace.note(`slice of ${(after ?? before)?.spec.nodeName} ${after ? 'published' : 'gone'}`);
  });
  cluster.store.resourceclaims.onChange(({ before, after }) => {
    const nodeName = allocatedNodeOf(after);
    if (allocatedNodeOf(before) === nodeName) return;
    trace.note(`claim ${(after ?? before)?.metadata.name} ${nodeName ? `allocated on ${nodeName}` : 'deallocated'}`);
  });
  account.on('instance-launched', ({ id, group, zone }) => trace.note(`instance ${id} launched in ${group}, ${zone}`));
  account.on('instance-stopped', ({ id }) => trace.note(`instance ${id} stopped`));
  account.on('instance-chosen', ({ id }, cause) => trace.note(`instance ${id} leaves service: ${cause}`));
  account.on('desired-changed', ({ group, from, to, cause }) =>
    trace.note(`group ${group} ${from} -> ${to}: ${cause}`),
  );
  account.on('event', (event) => trace.note(`event ${event['detail-type']} ${event.resources.join(' ')}`));
  records.onChange(({ before, after, call }) => {
    const [was, is] = [before, after].map(
      (each) => `${each?.cause} ${each?.phase}/${each?.stage} g${each?.generation}`,
    );
    if (was !== is) trace.note(`record ${after.node?.name ?? after.instanceId} ${is} by ${call.run.id}`);
  });
  gate.observe({
    delayed: (call, fault) => trace.note(`FAULT ${inspect(fault)}: ${describeCall(call)}`),
    finished(call, _outcome, fault) {
      const isRoutine =
        call.service === 'dynamodb' || call.service === 'sqs' || /events|configmaps/.test(call.operation);
      if (fault !== undefined) trace.note(`FAULT ${inspect(fault)}: ${describeCall(call)}`);
      else if (call.isWrite && !isRoutine) trace.note(describeCall(call));
    },
  });
  autoscaler.listen({
    ended({ id, ending, error }) {
      if (ending !== 'returned') trace.note(`${id} ${ending} ${error instanceof Error ? error.message : ''}`);
    },
  });
}
