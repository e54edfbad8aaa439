import type { Cluster } from '../../model/cluster.js';
import { append, byNamespaceAndName, getOrAdd, sumBy } from '../../model/collections.js';
import type { ClaimSpec, DeviceRequest, ResourceClaim, ResourceClaimTemplate } from '../../model/devices.js';
import type { Finding } from '../../model/finding.js';
import { hasResourceClaims, podKey, type Pod, type PodNeeds, type PodResourceClaim } from '../../model/pod.js';
import { amountOf } from '../../model/resources.js';
import { DeviceClasses } from './classes.js';
import { claimFault, classFault, templateFault } from './faults.js';
import { DeviceSurvey } from './survey.js';

const MAX_CONSUMERS = 256;

export interface ClaimUse {
  /** What the pod calls it. */
  readonly name: string;
  readonly spec: ClaimSpec;
  /** Set unless the pod would have the claim to itself, and get it allocated anew. */
  readonly shared?: ResourceClaim;
  /** Set for a request for an extended resource, which needs devices only on a node that does not list it. */
  readonly resourceName?: string;
}

/** What a pod asks of DRA. Pods of a namespace that ask for the same share one object. */
export interface PodDevices {
  readonly id: number;
  readonly namespace: string;
  readonly uses: readonly ClaimUse[];
  /** Its fit on a node can change while that node does not: it shares a claim, or may get a device that others reach. */
  readonly dependsOnOtherNodes: boolean;
  /** The fewest of its own devices that a node must have free. */
  readonly leastFree: number;
  /** Keeps the pod off every node. */
  readonly fault?: Finding;
}

export const NO_DEVICES: PodDevices = { id: 0, namespace: '', uses: [], dependsOnOtherNodes: false, leastFree: 0 };

export function requestsOf({ uses }: Pick<PodDevices, 'uses'>): DeviceRequest[] {
  return uses.flatMap(({ spec }) => spec.requests.flat());
}

function leastDevicesOf({ requests }: ClaimSpec): number {
  return sumBy(requests, (alternatives) =>
    Math.min(...alternatives.map(({ count, hasAdminAccess }) => (hasAdminAccess ? 0 : count === 'all' ? 1 : count))),
  );
}

/** Resolves pods to their claims. A bound pod is taken as its replacement would be. Nothing here changes as pods move. */
export class ClaimCatalog {
  readonly classes: DeviceClasses;
  readonly survey: DeviceSurvey;
  private readonly claimNamed: (namespace: string, name: string | undefined) => ResourceClaim | undefined;
  private readonly templateNamed: (namespace: string, name: string) => ResourceClaimTemplate | undefined;
  private readonly users = new Map<ResourceClaim, Pod[]>();
  private readonly resolved = new Map<Pod, PodDevices>();
  private readonly byKey = new Map<string, PodDevices>();
  private readonly extendedUses = new Map<PodNeeds, readonly ClaimUse[]>();
  private readonly networkClasses = new Map<string, boolean>();
  private readonly ids = new Map<object | string, number>();
  private readonly specIds = new Map<ClaimSpec, number>();

  constructor(readonly cluster: Cluster) {
    const { claims, templates } = cluster.devices ?? {};
    this.classes = new DeviceClasses(cluster);
    this.survey = new DeviceSurvey(cluster, this.classes);
    this.claimNamed = byNamespaceAndName(claims);
    this.templateNamed = byNamespaceAndName(templates);
    for (const pod of claims?.length ? cluster.pods : []) {
      if (pod.resourceClaims) for (const claim of this.claimsOf(pod)) append(this.users, claim, pod);
    }
  }

  /** Nothing for an unmodelled pod, whose selectors may be past their namespace's budget. */
  of(pod: Pod): PodDevices {
    if (!this.wantsDevices(pod) || pod.needs.unmodelled.length > 0) return NO_DEVICES;
    return getOrAdd(this.resolved, pod, () => this.resolve(pod));
  }

  /** Whether the pod has claims, or requests a resource that a DeviceClass backs. */
  wantsDevices(pod: Pod): boolean {
    if (!this.cluster.devices) return false;
    return hasResourceClaims(pod) || this.extendedUsesOf(pod.needs).length > 0;
  }

  /** The claims that exist for the pod. */
  claimsOf({ namespace, resourceClaims = [] }: Pod): ResourceClaim[] {
    const claims: ResourceClaim[] = [];
    for (const { claimName } of resourceClaims) {
      const claim = this.claimNamed(namespace, claimName);
      if (claim && !claims.includes(claim)) claims.push(claim);
    }
    return claims;
  }

  /** Then the devices that it holds seem free. */
  lacksClaimOf({ namespace, resourceClaims }: Pod): boolean {
    if (!resourceClaims || !this.cluster.devices) return false;
    return resourceClaims.some(({ claimName }) => !this.claimNamed(namespace, claimName));
  }

  /**
   * Whether an allocated claim is freed when one bound pod goes. Pods that share a claim are evicted one by one, so each
   * successor would be tied to the node by the others.
   */
  hasSoleHolder(claim: ResourceClaim): boolean {
    const [holder, other] = this.users.get(claim)?.filter(({ nodeName }) => nodeName !== undefined) ?? [];
    return holder !== undefined && !other && claim.reservedFor.every((uid) => uid === holder.uid);
  }

  private resolve(pod: Pod): PodDevices {
    const uses: ClaimUse[] = [];
    let fault: Finding | undefined;
    const entries = pod.resourceClaims ?? [];
    for (const entry of entries) {
      const { claimName, isForExtendedResources } = entry;
      const isRepeated = claimName !== undefined && entries.find((other) => other.claimName === claimName) !== entry;
      if (isForExtendedResources || isRepeated) continue;
      const use = this.useOf(pod, entry);
      if ('spec' in use) uses.push(use);
      else fault ??= use;
    }
    uses.push(...this.extendedUsesOf(pod.needs));
    let key = `${pod.namespace} ${fault?.message ?? ''}`;
    for (const { name, spec, shared } of uses)
      key += `\n${name} ${this.specIdOf(spec)} ${shared ? this.idOf(shared) : ''}`;
    return getOrAdd(this.byKey, key, () => {
      const usesNetwork = requestsOf({ uses }).some(({ className }) => this.hasNetworkDevices(className));
      const ownUses = usesNetwork
        ? []
        : uses.filter(({ shared, resourceName }) => !shared && resourceName === undefined);
      return {
        id: this.byKey.size + 1,
        namespace: pod.namespace,
        uses,
        dependsOnOtherNodes: usesNetwork || uses.some(({ shared }) => shared),
        leastFree: sumBy(ownUses, ({ spec }) => leastDevicesOf(spec)),
        fault: fault ?? this.findClassFault(uses),
      };
    });
  }

  private hasNetworkDevices(className: string): boolean {
    return getOrAdd(this.networkClasses, className, () =>
      (this.cluster.devices?.networkSlices ?? []).some(({ devices }) =>
        devices.some((device) => this.classes.isOfClass(className, device)),
      ),
    );
  }

  private useOf(pod: Pod, entry: PodResourceClaim): ClaimUse | Finding {
    const { name, claimName, templateName } = entry;
    const isBound = pod.nodeName !== undefined;
    const keyOf = (object = ''): string => podKey({ namespace: pod.namespace, name: object });
    if (templateName !== undefined && (claimName === undefined || (isBound && this.cluster.devices?.templates))) {
      const template = this.templateNamed(pod.namespace, templateName);
      return template && !template.setAside
        ? { name, spec: template.spec }
        : templateFault(keyOf(templateName), template);
    }
    const claim = this.claimNamed(pod.namespace, claimName);
    if (!claim) return claimFault('missing', keyOf(claimName));
    if (claim.setAside) return claimFault('set-aside', podKey(claim));
    if (templateName !== undefined && isBound) return { name, spec: claim.spec };
    if (claim.isDeleting) return claimFault('deleting', podKey(claim));
    if (templateName !== undefined && claim.ownerUid !== pod.uid) return claimFault('foreign', podKey(claim));
    if (claim.reservedFor.length >= MAX_CONSUMERS && !claim.reservedFor.includes(pod.uid))
      return claimFault('full', podKey(claim));
    const [user, other] = this.users.get(claim) ?? [];
    const isOwn = user?.uid === pod.uid && !other && (!claim.allocation || this.hasSoleHolder(claim));
    return { name, spec: claim.spec, shared: isOwn ? undefined : claim };
  }

  /** Even an alternative that would never be tried must name a class that exists. */
  private findClassFault(uses: readonly ClaimUse[]): Finding | undefined {
    const toAllocate = uses.filter(({ shared, resourceName }) => !shared?.allocation && resourceName === undefined);
    const request = requestsOf({ uses: toAllocate }).find(({ className }) => {
      const deviceClass = this.classes.get(className);
      return !deviceClass || deviceClass.setAside;
    });
    return request && classFault(request, this.classes.get(request.className));
  }

  private extendedUsesOf(needs: PodNeeds): readonly ClaimUse[] {
    if (this.classes.byResource.size === 0) return NO_DEVICES.uses;
    return getOrAdd(this.extendedUses, needs, ({ requests }) =>
      [...this.classes.byResource].flatMap(([name, { name: className }]): ClaimUse[] => {
        const count = amountOf(requests, name);
        const request = { name, className, selectors: [], count, hasAdminAccess: false, tolerations: [] };
        return count > 0 ? [{ name, resourceName: name, spec: { requests: [[request]], constraints: [] } }] : [];
      }),
    );
  }

  /** By content, since a snapshot file does not keep which specs were one object. */
  private specIdOf(spec: ClaimSpec): number {
    return getOrAdd(this.specIds, spec, () => this.idOf(JSON.stringify(spec)));
  }

  private idOf(value: object | string): number {
    return getOrAdd(this.ids, value, () => this.ids.size);
  }
}
