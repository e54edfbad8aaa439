import { failureOf } from '../errors.js';
import { extendedResources, isAccelerator, isExtendedResource } from '../model/accelerators.js';
import type { Node } from '../model/node.js';
import { hasResourceClaims, type Pod } from '../model/pod.js';
import type { Collection } from './api-client.js';
import { collectionPath } from './collections.js';
import type { Converted, ConvertedByKind, Kind } from './convert/kinds.js';
import type { KindReader } from './kind-reader.js';
import { KubernetesError } from './replies.js';

const USED_KINDS = ['ResourceSlice', 'ResourceClaim', 'ResourceClaimTemplate'] as const;
/** Served from 1.37, and before that only where an administrator turns a version on. */
const TAINT_RULE_VERSIONS = ['v1', 'v1beta2', 'v1alpha3'];

export type ReaderFactory = <K extends Kind>(kind: K, collection?: Collection) => KindReader<Converted[K]>;

function claimsDevices({ Pod: pods = [], DaemonSet: daemonSets = [] }: ConvertedByKind): boolean {
  for (const pod of pods) if (hasResourceClaims(pod)) return true;
  return Array.from(daemonSets).some(({ pod }) => hasResourceClaims(pod));
}

function waitsForExtendedResource({ unscheduledReason, needs }: Pod): boolean {
  return unscheduledReason !== undefined && Object.keys(needs.requests).some(isExtendedResource);
}

function hidesAccelerators(node: Node): boolean {
  return Object.keys(node.labels).some(isAccelerator) && extendedResources(node).length === 0;
}

/** A DeviceClass may back the resource, and a DRA driver may serve the node's accelerators. */
function hintsAtDevices({ Pod: pods = [], Node: nodes = [] }: ConvertedByKind): boolean {
  for (const pod of pods) if (waitsForExtendedResource(pod)) return true;
  return Array.from(nodes).some(hidesAccelerators);
}

function undefinedIfNotServed(error: unknown): undefined {
  if (error instanceof KubernetesError && error.status === 404) return undefined;
  throw error;
}

/** Reads the objects of DRA, but only once the pods or nodes give a sign of it. */
export class DeviceReader {
  private readonly classes: KindReader<Converted['DeviceClass']>;
  private readonly others: readonly (readonly [Kind, KindReader<Converted[Kind]>])[];
  private readonly taintRules: readonly KindReader<Converted['DeviceTaintRule']>[];
  private hasClasses = false;
  /** Those of `taintRules` that the server has not denied having. */
  private servedTaintRules: readonly KindReader<Converted['DeviceTaintRule']>[];

  constructor(readerOf: ReaderFactory) {
    this.classes = readerOf('DeviceClass');
    this.others = USED_KINDS.map((kind) => [kind, readerOf(kind)] as const);
    this.servedTaintRules = this.taintRules = TAINT_RULE_VERSIONS.map((version) =>
      readerOf('DeviceTaintRule', { path: collectionPath('DeviceTaintRule', undefined, `resource.k8s.io/${version}`) }),
    );
  }

  /** The server may have been upgraded. */
  rediscover(): void {
    this.servedTaintRules = this.taintRules;
  }

  /** Call it after the pods are read, so that no claim is older than its pod. A failure holds back only what needs devices. */
  async read(objects: ConvertedByKind): Promise<{ readonly objects?: ConvertedByKind; readonly error?: string }> {
    const isClaimed = claimsDevices(objects);
    if (!isClaimed && !this.hasClasses && !hintsAtDevices(objects)) return {};
    try {
      const classes = await this.classes.read().catch(undefinedIfNotServed);
      this.hasClasses = Boolean(classes?.length);
      if (!classes || (!this.hasClasses && !isClaimed)) return {};
      const reads = [
        ...this.others.map(async ([kind, reader]) => [kind, await reader.read()] as const),
        this.readTaintRules().then((rules) => ['DeviceTaintRule', rules] as const),
      ];
      // A read left running would be frozen with the container.
      await Promise.allSettled(reads);
      return { objects: { DeviceClass: classes, ...Object.fromEntries(await Promise.all(reads)) } };
    } catch (error) {
      return { error: failureOf('Reading the DRA objects', error) };
    }
  }

  private async readTaintRules(): Promise<readonly Converted['DeviceTaintRule'][]> {
    for (const reader of this.servedTaintRules) {
      const rules = await reader.read().catch(undefinedIfNotServed);
      if (rules) return rules;
      this.servedTaintRules = this.servedTaintRules.filter((other) => other !== reader);
    }
    return [];
  }
}
