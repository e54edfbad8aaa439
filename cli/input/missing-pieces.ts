import type { AwsDocuments } from '../../lambda/aws/convert/aws-documents.js';
import type { Settings } from '../../lambda/config/settings.js';
import { counted } from '../../lambda/model/finding.js';
import type { Group } from '../../lambda/model/group.js';
import { CONTROLLER_KINDS, hasResourceClaims } from '../../lambda/model/pod.js';
import type { Snapshot } from '../../lambda/model/snapshot.js';
import { PRIORITY_CONFIG_MAP } from '../../lambda/model/well-known.js';

interface Piece {
  readonly kind: string;
  readonly isMissing: boolean;
  /** How the plan goes wrong without this kind. */
  readonly effect: string;
  /** The arguments of `kubectl get`, when only some objects of the kind are needed. */
  readonly target?: string;
}

const MOST_NAMED_GROUPS = 5;

/** The kinds of Kubernetes object that the plan may depend on, and of which the files hold none. */
export function missingPieces(snapshot: Snapshot, settings: Settings): string[] {
  return [
    ...workloadPieces(snapshot),
    ...storagePieces(snapshot),
    ...devicePieces(snapshot),
    priorityPiece(snapshot, settings),
  ]
    .filter(({ isMissing }) => isMissing)
    .map(({ kind, effect, target = `${kind.toLowerCase()} -A` }) => {
      return `The files hold no ${kind}, so ${effect}. Add the output of \`kubectl get ${target} -o json\`.`;
    });
}

/** A wrong tag or cluster name would otherwise look like a file that was not given. */
export function leftOutGroups(account: AwsDocuments, discovered: readonly Group[]): string[] {
  const names = new Set(account.AutoScalingGroups?.map((group) => group.AutoScalingGroupName));
  for (const { name } of discovered) names.delete(name);
  if (names.size === 0) return [];
  const named = [...names].slice(0, MOST_NAMED_GROUPS).join(', ') + (names.size > MOST_NAMED_GROUPS ? ', …' : '');
  return [`Discovery leaves out ${counted(names.size, 'group')} in the files: ${named}`];
}

function workloadPieces({ cluster, groups }: Snapshot): Piece[] {
  const { nodes, pods, daemonSets, controllers, budgets } = cluster;
  const ownerKinds = new Set(
    pods.map(({ controller }) => (controller?.apiGroup === undefined ? controller?.kind : undefined)),
  );
  return [
    {
      kind: 'Node',
      isMissing:
        nodes.length === 0 &&
        (groups.some((group) => group.instances.length > 0) || pods.some((pod) => pod.nodeName !== undefined)),
      effect: 'no instance seems to have joined the cluster',
    },
    { kind: 'Pod', isMissing: pods.length === 0 && nodes.length > 0, effect: 'every node seems empty' },
    {
      kind: 'DaemonSet',
      isMissing: daemonSets.length === 0 && ownerKinds.has('DaemonSet'),
      effect: 'a new node may seem to have more room than it will',
    },
    {
      kind: 'PodDisruptionBudget',
      isMissing: budgets.length === 0 && nodes.length + pods.length > 0,
      effect: 'the plan may drain nodes that disruption budgets would keep',
    },
    // With no controllers in the files, the planner assumes that they exist and adds its own notice.
    ...CONTROLLER_KINDS.map((kind) => ({
      kind,
      isMissing: ownerKinds.has(kind) && controllers?.every((controller) => controller.kind !== kind) === true,
      effect: 'the pods of one seem orphaned, and keep their nodes',
    })),
  ];
}

function storagePieces({ cluster: { pods, claims, volumes, storageClasses } }: Snapshot): Piece[] {
  return [
    {
      kind: 'PersistentVolumeClaim',
      isMissing: claims.length === 0 && pods.some((pod) => pod.claims.length > 0),
      effect: 'a pod with a claim fits nowhere',
    },
    {
      kind: 'PersistentVolume',
      isMissing: volumes.length === 0 && claims.some((claim) => claim.isBound),
      effect: 'a pod with a bound claim fits nowhere',
    },
    {
      kind: 'StorageClass',
      isMissing: storageClasses.length === 0 && claims.some((claim) => !claim.isBound),
      effect: 'a pod with an unbound claim fits nowhere',
    },
  ];
}

function devicePieces({ cluster: { pods, nodes, devices } }: Snapshot): Piece[] {
  const entries = pods.filter(hasResourceClaims).flatMap((pod) => pod.resourceClaims ?? []);
  const hasSlices = Boolean(devices?.networkSlices.length) || nodes.some(({ slices }) => slices);
  const isGenerated = entries.some(({ claimName }) => claimName !== undefined);
  const effect = 'a pod with a resource claim fits nowhere';
  return [
    { kind: 'DeviceClass', isMissing: entries.length > 0 && !devices?.classes.length, effect },
    { kind: 'ResourceClaim', isMissing: isGenerated && !devices?.claims.length, effect },
    { kind: 'ResourceSlice', isMissing: entries.length > 0 && !hasSlices, effect: 'no node seems to have DRA devices' },
    {
      kind: 'ResourceClaimTemplate',
      isMissing: !devices?.templates && entries.some(({ claimName }) => claimName === undefined),
      effect: 'a pod whose claim has yet to be generated fits nowhere',
    },
  ];
}

function priorityPiece({ cluster }: Snapshot, { expanders, namespace }: Settings): Piece {
  return {
    kind: 'ConfigMap',
    isMissing: cluster.configMaps.length === 0 && expanders.includes('priority'),
    effect: 'the priority expander ranks all groups alike',
    target: `configmap ${PRIORITY_CONFIG_MAP} -n ${namespace}`,
  };
}
