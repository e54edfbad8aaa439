import { isDeepStrictEqual } from 'node:util';
import { hasRestartPolicy } from '../cluster/admission.js';
import { hashOf, TEMPLATE_HASH } from '../cluster/deployments.js';
import { sharedClaimNameOf } from '../cluster/device-requests.js';
import { HARD_TAINT, isServing, tolerates } from '../cluster/facts.js';
import { mergePatch } from '../cluster/merge-patch.js';
import type { DeploymentObject, PodObject } from '../cluster/objects.js';
import { rollingLimits } from '../cluster/rollouts.js';
import type { Run } from '../runtime/call.js';
import type { Moment } from './history.js';
import type { Watch } from './watch.js';

const RESTARTED_FOR = 'ebbtide/restarted-for';
const OPT_OUT = 'ebbtide/restart';

function restartMarkOf({ spec }: DeploymentObject): string | undefined {
  return spec.template.metadata.annotations?.[RESTARTED_FOR];
}

/** Everything that a client can change, apart from the one annotation. */
function restOf({ metadata: { labels, annotations, ownerReferences, finalizers }, spec }: DeploymentObject): unknown {
  const unmarked = mergePatch(spec, { template: { metadata: { annotations: { [RESTARTED_FOR]: null } } } });
  return JSON.parse(JSON.stringify({ labels, annotations, ownerReferences, finalizers, spec: unmarked }));
}

function isRolledOut({ metadata, spec, status }: DeploymentObject): boolean {
  const counts = [status.replicas, status.updatedReplicas, status.availableReplicas];
  return status.observedGeneration === metadata.generation && counts.every((count) => count === spec.replicas);
}

/** Why the Deployment's spec rules a restart out. */
function obstacleIn({ metadata, spec }: DeploymentObject): string | undefined {
  if (spec.replicas !== 1) return `has ${spec.replicas} replicas`;
  if (metadata.ownerReferences !== undefined) return 'has an owner';
  if (spec.paused) return 'is paused';
  if (rollingLimits(spec).maxUnavailable > 0) return 'stops its old pod first';
  if (spec.template.spec.volumes !== undefined) return 'has a single-attach volume';
  if (sharedClaimNameOf(spec.template.spec) !== undefined) return 'names a claim that ties its successor to the node';
  const hasOptedOut = [metadata, spec.template.metadata].some(({ annotations }) => annotations?.[OPT_OUT] === 'false');
  return hasOptedOut ? 'has opted out' : undefined;
}

/** P3: the one change that Ebbtide may make to a Deployment, and when it may. */
export class Restarts {
  /** By Deployment, while a restart has not been undone: the annotation from before it. */
  private readonly marksBefore = new Map<string, string | undefined>();
  /** The template as Ebbtide's last patch left it. A rollout of that one is Ebbtide's own, and no obstacle. */
  private readonly patchedHashes = new Map<string, string>();
  private readonly obstructedAt = new Map<string, Moment>();
  private readonly budgetSetAt = new Map<string, Moment>();
  /** A Deployment and a drain. */
  private readonly made = new Set<string>();
  private policyChangedAt: Moment = 0;
  private readonly runsWithSettingOn = new WeakSet<Run>();

  constructor(private readonly watch: Watch) {
    const { world, history } = watch;
    const { store } = world.cluster;
    world.autoscaler.listen({
      started: (run) => {
        if (world.autoscaler.settings.restartSingleReplicas) this.runsWithSettingOn.add(run);
      },
    });
    store.opaque('validatingadmissionpolicies').onChange(() => (this.policyChangedAt = history.now()));
    store.poddisruptionbudgets.onChange(({ before, after }) => {
      if (after && before?.spec !== after.spec) this.budgetSetAt.set(after.metadata.name, history.now());
    });
    store.deployments.onChange(({ before, after }) => {
      if (before === undefined || after === undefined) return;
      if (this.isObstructed(before)) this.obstructedAt.set(before.metadata.name, history.now());
      if (world.gate.current) this.checkPatch(before, after, world.gate.current.run);
    });
  }

  /** Throughout the run, Ebbtide could have restarted the workload, or had done so and could wait for the successor. */
  wasPossible(app: string, run: Run): boolean {
    const { world, history } = this.watch;
    const deployment = world.cluster.store.deployments.get(`default/${app}`);
    if (deployment === undefined || this.isObstructed(deployment) || !this.runsWithSettingOn.has(run)) return false;
    const hasChanged = Math.max(this.policyChangedAt, this.obstructedAt.get(app) ?? 0) > history.startOf(run);
    // The successor of such a pod could land on the draining node.
    const mayComeBack = tolerates(deployment.spec.template.spec, { key: HARD_TAINT, effect: 'NoSchedule' });
    return hasRestartPolicy(world.cluster.store) && !hasChanged && !mayComeBack;
  }

  /** The Deployments whose old pod still serves under a restart that has stalled. Without the policy it cannot be undone. */
  unfinished(): string[] {
    const { store } = this.watch.world.cluster;
    if (!hasRestartPolicy(store)) return [];
    const isUnfinished = (each: DeploymentObject): boolean => {
      const serving = store.podsOf(each.metadata.name).filter(isServing);
      const isOld = ({ metadata }: PodObject): boolean =>
        metadata.labels?.[TEMPLATE_HASH] !== hashOf(each.spec.template);
      const isInForce = this.isAsPatched(each) && this.marksBefore.has(each.metadata.name);
      return isInForce && each.spec.replicas === 1 && serving.some(isOld);
    };
    return store.deployments.all().flatMap((each) => (isUnfinished(each) ? each.metadata.name : []));
  }

  private isAsPatched({ metadata, spec }: DeploymentObject): boolean {
    return this.patchedHashes.get(metadata.name) === hashOf(spec.template);
  }

  private isObstructed(deployment: DeploymentObject): boolean {
    return obstacleIn(deployment) !== undefined || !(isRolledOut(deployment) || this.isAsPatched(deployment));
  }

  private checkPatch(before: DeploymentObject, after: DeploymentObject, run: Run): void {
    const { world, history, report } = this.watch;
    const { name } = after.metadata;
    const patched = `${run.id} patched the Deployment ${name}`;
    if (!isDeepStrictEqual(restOf(before), restOf(after))) report('P3', `${patched} beyond ${RESTARTED_FOR}`);
    if (!hasRestartPolicy(world.cluster.store) && !history.isAfterRead(this.policyChangedAt, run, 'restart policy')) {
      report('P3', `${patched} while the admission policy was missing`);
    }
    if (restartMarkOf(before) === restartMarkOf(after)) return;
    // An undo on top of someone else's new template leaves that rollout theirs.
    const isOurs = this.isAsPatched(before) || isRolledOut(before);
    if (isOurs) this.patchedHashes.set(name, hashOf(after.spec.template));
    if (this.marksBefore.has(name) && restartMarkOf(after) === this.marksBefore.get(name)) {
      this.marksBefore.delete(name);
      return;
    }
    const objection = this.objectionTo(before, restartMarkOf(after), run);
    if (objection !== undefined) report('P3', `${run.id} restarted ${name}, ${objection}`);
    this.marksBefore.set(name, restartMarkOf(before));
  }

  private objectionTo(deployment: DeploymentObject, mark: string | undefined, run: Run): string | undefined {
    const { world, history } = this.watch;
    const { name } = deployment.metadata;
    const record = world.records.all().find(({ removalId }) => removalId === mark);
    if (record === undefined) return 'for no drain';
    const key = `${name} ${record.removalId} ${record.createdAtMs}`;
    if (this.made.has(key)) return 'a second time in one drain';
    this.made.add(key);
    if (!this.runsWithSettingOn.has(run)) return 'although restarts are turned off';
    const obstacle = obstacleIn(deployment) ?? (isRolledOut(deployment) ? undefined : 'is not rolled out');
    if (obstacle !== undefined) return `which ${obstacle}`;
    const minAvailable = world.cluster.store.poddisruptionbudgets.get(`default/${name}`)?.spec.minAvailable ?? 0;
    const isBudgetOld = (this.budgetSetAt.get(name) ?? 0) < history.startOf(run);
    return minAvailable > 0 && isBudgetOld ? 'whose budget allows no disruption' : undefined;
  }
}
