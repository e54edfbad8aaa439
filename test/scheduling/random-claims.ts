import type { Random } from '../../sim/random.js';
import type { RawObject } from '../support/objects.js';
import { plainClaimSpec, randomClaimSpec } from './random-claim-specs.js';
import { type PublishedDevice, type Reach, resourceObject, upTo } from './random-slices.js';

export const NAMESPACE = 'default';

/** An entry of a pod's `resourceClaims`, and the claim that its status names for a template. */
export interface ClaimUse {
  source: { resourceClaimName: string } | { resourceClaimTemplateName: string };
  generatedName?: string;
}

interface ClaimBody {
  spec: object;
  status?: object;
}

/** Pods are written without a UID, and their key stands for it. */
const referenceTo = (podName: string) => ({ name: podName, uid: `${NAMESPACE}/${podName}` });

function nodeSelectorOf({ nodeName, nodeSelector }: Reach) {
  const matchFields = [{ key: 'metadata.name', operator: 'In', values: [nodeName] }];
  return nodeName ? { nodeSelectorTerms: [{ matchFields }] } : nodeSelector;
}

/** Makes up pods' claims, and collects the objects behind them. */
export class RandomClaims {
  readonly objects: RawObject[] = [];
  private readonly sharedNames: string[];

  constructor(
    private readonly random: Random,
    private freeDevices: PublishedDevice[],
  ) {
    const isNetworked = ({ reach }: PublishedDevice) => !reach.nodeName;
    this.sharedNames = [
      ...upTo(3, () => ({ spec: randomClaimSpec(random) })),
      this.allocate(isNetworked),
      this.allocate(() => true),
      this.allocate(() => true, 'gone'),
    ].map((body) => this.addClaim(body));
  }

  /** A claim that holds devices of the node, for a pod that runs there or was about to. */
  allocated(podName: string, nodeName: string): ClaimUse {
    const body = this.allocate(({ reach }) => reach.nodeName === nodeName, podName);
    return this.generated(podName, body);
  }

  generated(podName: string, body: ClaimBody): ClaimUse {
    const owner = { apiVersion: 'v1', kind: 'Pod', ...referenceTo(podName), controller: true };
    return this.fromTemplate(body, [owner]);
  }

  shared(): ClaimUse {
    return { source: { resourceClaimName: this.random.pick(this.sharedNames)! } };
  }

  /** Missing, being deleted, or generated for no pod or for another. */
  unusable(podName: string): ClaimUse {
    const body = { spec: plainClaimSpec('any', 1) };
    const deleting = { deletionTimestamp: '2026-01-01T00:00:00Z', finalizers: ['example.com/hold'] };
    const namesake = { apiVersion: 'v1', kind: 'Pod', name: podName, uid: 'another', controller: true };
    return this.random.pick<() => ClaimUse>([
      () => ({ source: { resourceClaimName: 'missing' } }),
      () => ({ source: { resourceClaimName: this.addClaim(body, deleting) } }),
      () => this.fromTemplate(body, []),
      () => this.fromTemplate(body, [namesake]),
    ])();
  }

  private fromTemplate(body: ClaimBody, ownerReferences: object[]): ClaimUse {
    const name = this.addClaim(body, { ownerReferences });
    // A generated claim outlives its template.
    if (this.random.chance(0.3)) {
      const spec = { spec: body.spec };
      this.objects.push(resourceObject('ResourceClaimTemplate', { name, namespace: NAMESPACE }, { spec }));
    }
    return { source: { resourceClaimTemplateName: name }, generatedName: name };
  }

  private addClaim(body: ClaimBody, metadata?: object): string {
    const name = `claim-${this.objects.length}`;
    this.objects.push(resourceObject('ResourceClaim', { name, namespace: NAMESPACE, ...metadata }, body));
    return name;
  }

  /** The claim stays unallocated if no suitable device is free. */
  private allocate(isSuitable: (device: PublishedDevice) => boolean, consumer?: string): ClaimBody {
    const adminAccess = this.random.chance(0.2) || undefined;
    const spec = plainClaimSpec('any', 1, adminAccess);
    const chosen = this.random.pick(this.freeDevices.filter(isSuitable));
    if (!chosen) return { spec };
    this.freeDevices = this.freeDevices.filter((device) => device !== chosen);
    const { reach, ...id } = chosen;
    const allocation = {
      devices: { results: [{ request: 'r0', ...id, adminAccess }] },
      nodeSelector: nodeSelectorOf(reach),
    };
    const reservedFor = consumer ? [{ resource: 'pods', ...referenceTo(consumer) }] : undefined;
    return { spec, status: { allocation, reservedFor } };
  }
}
