import { counted } from '../../model/finding.js';
import type { Pod } from '../../model/pod.js';
import { SECOND_MS } from '../../model/time.js';
import { DELAY_DELETION_PREFIX } from '../../model/well-known.js';
import type { Drain, Progress, Wait } from '../drain.js';
import { pollMs } from '../pacing.js';
import type { LiveNodeState } from '../node-state.js';

/** What an interruption keeps of its time for the DaemonSet pods. */
const DAEMONS_TIME_MS = 20 * SECOND_MS;

async function findWait(drain: Drain, { node, terms }: LiveNodeState): Promise<Wait | undefined> {
  const { settings, cluster } = drain.context;
  const { stageStartedAtMs, taintedAtMs = stageStartedAtMs, reclaimAtMs = Infinity } = drain.record;
  const until = (atMs: number): number => Math.min(atMs, reclaimAtMs - DAEMONS_TIME_MS);

  const waitMs = until(taintedAtMs + settings.loadBalancerDrainTimeMs) - drain.nowMs;
  if (waitMs > 0) return { waitMs, reason: 'LoadBalancers', message: 'Load balancers are given time to let go.' };

  const delayEndMs = until(stageStartedAtMs + settings.nodeDeletionDelayTimeoutMs);
  const [delay] =
    Object.entries(node.annotations).find(
      ([key, value]) => key.startsWith(DELAY_DELETION_PREFIX) && value !== 'false',
    ) ?? [];
  if (delay !== undefined && drain.nowMs < delayEndMs) {
    return { waitMs: pollMs(drain, delayEndMs), reason: 'DeletionDelayed', message: `The node is annotated ${delay}.` };
  }

  const detachEndMs = until(stageStartedAtMs + settings.volumeDetachTimeoutMs);
  const attachments = drain.nowMs < detachEndMs && !terms.isDead ? await cluster.listVolumeAttachments(node.name) : [];
  if (attachments.length === 0) return undefined;
  const message = `${counted(attachments.length, 'volume')} still attached.`;
  return { waitMs: pollMs(drain, detachEndMs), reason: 'VolumesAttached', message };
}

/** The CSI driver and kube-proxy are DaemonSet pods, so they stay until volumes and traffic have left. */
export async function detachStage(drain: Drain, nodeState: LiveNodeState): Promise<Progress> {
  const wait = nodeState.isStopped ? undefined : await findWait(drain, nodeState);
  if (wait) return wait;
  const { daemonSetEvictionForEmptyNodes, daemonSetEvictionForOccupiedNodes } = drain.context.settings;
  const byDefault = drain.record.podUids?.length ? daemonSetEvictionForOccupiedNodes : daemonSetEvictionForEmptyNodes;
  const isToGo = (pod: Pod): boolean => pod.isDaemon && !pod.isMirror && (pod.wantsDaemonEviction ?? byDefault);
  const daemonUids =
    drain.record.daemonUids ?? (nodeState.terms.isDead ? [] : nodeState.pods.filter(isToGo).map(({ uid }) => uid));
  return drain.enter(daemonUids.length > 0 ? 'daemons' : 'terminate', { daemonUids });
}
