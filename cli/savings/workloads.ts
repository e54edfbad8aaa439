import { groupBy } from '../../lambda/model/collections.js';
import { NO_PLACE_TO_MOVE } from '../../lambda/model/finding.js';
import type { Blocker, Plan } from '../../lambda/model/plan.js';
import { isBatch, podKey, type Pod } from '../../lambda/model/pod.js';
import { matchesSelector } from '../../lambda/model/selector.js';
import { WORKLOAD_UNAVAILABLE } from '../../lambda/policy/availability.js';
import { NOT_ENOUGH_PDB } from '../../lambda/policy/drain-rules/pdb.js';
import { RESTART_FAILED } from '../../lambda/policy/restarts.js';
import { indexWorkloads } from '../../lambda/policy/workloads.js';
import { type Change, distinctSentences, type Edit, editCluster, inTurn } from './change.js';
import { type SteadyState, withOpenBudget } from './steady-state.js';

export function isLeftToEnd(pod: Pod): boolean {
  return isBatch(pod) || pod.safeToEvict === 'on-completion';
}

/** A blocker's remedy, carried out on the pods of one workload. */
interface Remedy {
  readonly risk: string;
  readonly editFor: (pods: readonly Pod[]) => Edit;
}

function editPods(edit: (pod: Pod) => Pod | []): Remedy['editFor'] {
  return (pods) =>
    editCluster((cluster) => {
      const keys = new Set(pods.map(podKey));
      return { pods: cluster.pods.flatMap((pod) => (keys.has(podKey(pod)) ? edit(pod) : pod)) };
    });
}

const consent = editPods((pod) => ({ ...pod, safeToEvict: 'true' }));

const openBudgets: Remedy['editFor'] = (pods) =>
  editCluster(({ budgets }) => ({
    budgets: budgets.map((pdb) =>
      pods.some(({ namespace, labels }) => namespace === pdb.namespace && matchesSelector(pdb.selector, labels))
        ? withOpenBudget(pdb)
        : pdb,
    ),
  }));

/** The planner knows such a blocker only from the record of the drain that found it. */
const forgetDrains: Remedy['editFor'] = (pods) => (state) => {
  const records = state.snapshot.records.filter(({ node }) => !pods.some(({ nodeName }) => nodeName === node?.name));
  return { ...state, snapshot: { ...state.snapshot, records } };
};

export const LOSES_LOCAL_DATA = 'Data in emptyDir and hostPath volumes is lost whenever a pod moves.';
const IS_EVICTED = 'Its pods are evicted whenever their node can go.';

const REMEDIES: Readonly<Record<string, Remedy>> = {
  NotSafeToEvictAnnotation: {
    risk: `${IS_EVICTED} Find out first why it was annotated.`,
    editFor: editPods((pod) => ({ ...pod, safeToEvict: undefined })),
  },
  NotReplicated: { risk: 'Once evicted, a pod that no controller recreates is gone for good.', editFor: consent },
  LocalStorageRequested: { risk: LOSES_LOCAL_DATA, editFor: editPods((pod) => ({ ...pod, localVolumes: [] })) },
  UnmovableKubeSystemPod: { risk: 'A system service runs short of a pod while that moves.', editFor: consent },
  ControllerNotFound: { risk: 'Whatever the pod still serves ends for good.', editFor: editPods(() => []) },
  [NOT_ENOUGH_PDB]: {
    risk: 'A looser budget lets one more replica be down. The cost of more replicas is not counted.',
    editFor: openBudgets,
  },
  [WORKLOAD_UNAVAILABLE]: {
    risk: IS_EVICTED,
    editFor: editPods((pod) => (pod.nodeName === undefined ? pod : { ...pod, phase: 'Running', isReady: true })),
  },
  [RESTART_FAILED]: { risk: 'With one replica, it is down while its pod moves.', editFor: forgetDrains },
  PodComesBack: { risk: IS_EVICTED, editFor: forgetDrains },
};

interface Blocked {
  readonly node: string;
  readonly blocker: Blocker;
  readonly workload: string;
  readonly pods: readonly Pod[];
}

function changeFor(subject: string, blocked: readonly Blocked[]): Change | undefined {
  const reasons = new Set(blocked.map(({ blocker }) => blocker.reason));
  const remedies = [...reasons].flatMap((reason) => REMEDIES[reason] ?? []);
  if (remedies.length < reasons.size) return undefined;
  return {
    kind: 'workload',
    subject,
    remedy: distinctSentences(blocked.map(({ blocker }) => `${blocker.message} ${blocker.remedy}`)),
    risk: distinctSentences(remedies.map(({ risk }) => risk)),
    apply: inTurn(remedies.map(({ editFor }) => editFor(blocked[0]?.pods ?? []))),
    nodes: [...new Set(blocked.map(({ node }) => node))],
  };
}

/**
 * A change for each workload that blocks a node in the plan, and the names of those whose remedy cannot be planned. A pod
 * that will finish is left out, and so is one that only lacks room.
 */
export function workloadChanges(
  { snapshot: { cluster } }: SteadyState,
  plan: Plan,
): { changes: Change[]; unmodelled: string[] } {
  const workloadOf = indexWorkloads(cluster.pods, cluster.controllers);
  const podByKey = new Map(cluster.pods.map((pod) => [podKey(pod), pod]));
  const blocked = plan.nodes.flatMap(({ name: node, blockers }) =>
    blockers.flatMap((blocker): Blocked | [] => {
      const pod = podByKey.get(blocker.pod);
      if (!pod || isLeftToEnd(pod) || blocker.reason === NO_PLACE_TO_MOVE) return [];
      const { name = `Pod ${blocker.pod}`, pods = [pod] } = workloadOf(pod) ?? {};
      return { node, blocker, workload: name, pods };
    }),
  );
  const entries = [...groupBy(blocked, ({ workload }) => workload)].map(([name, all]) => ({
    name,
    change: changeFor(name, all),
  }));
  return {
    changes: entries.flatMap(({ change }) => change ?? []),
    unmodelled: entries.filter(({ change }) => !change).map(({ name }) => name),
  };
}
