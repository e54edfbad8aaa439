import type { SetInstanceProtectionQuery } from '@aws-sdk/client-auto-scaling';
import { HARD_TAINT, hasTaint, instanceIdOf, SOFT_TAINT } from '../cluster/facts.js';
import type { NodeObject } from '../cluster/objects.js';
import { beforeCall, type Watch } from './watch.js';

const CORDON = 'cordon';
const DELETION_TAINT = `taint ${HARD_TAINT}`;
const CANDIDATE_TAINT = `taint ${SOFT_TAINT}`;

/** Everything on a node that somebody may have put there, with its value. */
function marksOn({ metadata, spec }: NodeObject): Map<string, string | undefined> {
  return new Map<string, string | undefined>([
    ...(spec.taints ?? []).map(({ key, value = '' }) => [`taint ${key}`, value] as const),
    ...Object.entries(metadata.labels ?? {}).map(([key, value]) => [`label ${key}`, value] as const),
    ...Object.entries(metadata.annotations ?? {}).map(([key, value]) => [`annotation ${key}`, value] as const),
    ...(spec.unschedulable ? [[CORDON, undefined] as const] : []),
  ]);
}

/** P8: only Ebbtide's own taints, cordons, labels, protections and hooks are undone. */
export class Ownership {
  /**
   * By node UID. A mark that someone removes and puts back stays Ebbtide's, since the node does not record who set it.
   */
  private readonly ownMarks = new Map<string | undefined, Set<string>>();
  private readonly ownProtections = new Set<string>();

  constructor(private readonly watch: Watch) {
    const { world, report } = watch;
    world.cluster.store.nodes.onChange(({ before, after }) => {
      if (before && after && world.gate.current) this.checkPatch(before, after, world.gate.current.run.id);
    });
    beforeCall(world, 'SetInstanceProtection', ({ input, run }) =>
      this.checkProtection(input as SetInstanceProtectionQuery, run.id),
    );
    beforeCall(world, 'CompleteLifecycleAction', ({ input, run }) => {
      const { LifecycleHookName: name } = input as { LifecycleHookName: string };
      if (!world.autoscaler.settings.lifecycleHookNames.includes(name))
        report('P8', `${run.id} completed the hook ${name}`);
    });
  }

  /** What a drain of Ebbtide's has put on the node and not yet taken off. */
  drainMarksOn(node: NodeObject): string[] {
    const own = this.ownMarks.get(node.metadata.uid);
    return own ? [...marksOn(node).keys()].filter((mark) => own.has(mark) && mark !== CANDIDATE_TAINT) : [];
  }

  hasProtected(instanceId: string): boolean {
    return this.ownProtections.has(instanceId);
  }

  private checkPatch(before: NodeObject, after: NodeObject, runId: string): void {
    const { world, report } = this.watch;
    const { name, uid } = after.metadata;
    const own = this.ownMarks.get(uid) ?? new Set<string>();
    this.ownMarks.set(uid, own);
    const [had, has] = [marksOn(before), marksOn(after)];
    const isAdopted =
      hasTaint(before, HARD_TAINT) && !own.has(DELETION_TAINT) && world.records.ofInstance(instanceIdOf(after));
    if (isAdopted) for (const mark of [DELETION_TAINT, CORDON]) if (had.has(mark)) own.add(mark);
    for (const [mark, value] of had) {
      if (has.has(mark) && has.get(mark) === value) continue;
      if (!own.has(mark) && mark !== CANDIDATE_TAINT) report('P8', `${runId} undid someone else's ${mark} on ${name}`);
    }
    for (const mark of has.keys()) if (!had.has(mark)) own.add(mark);
    const isRestored = [...own].every((mark) => mark === CANDIDATE_TAINT || !has.has(mark));
    if (isRestored) own.clear();
  }

  private checkProtection({ InstanceIds = [], ProtectedFromScaleIn }: SetInstanceProtectionQuery, runId: string): void {
    const { world, report } = this.watch;
    for (const id of InstanceIds) {
      const isProtected = world.account.instance(id)?.isProtected;
      if (ProtectedFromScaleIn && !isProtected) this.ownProtections.add(id);
      if (!ProtectedFromScaleIn && isProtected && !this.ownProtections.has(id)) {
        report('P8', `${runId} lifted someone else's protection of ${id}`);
      }
    }
  }
}
