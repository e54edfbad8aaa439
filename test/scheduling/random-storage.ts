import type { Random } from '../../sim/random.js';
import {
  claim,
  type ClaimOptions,
  EBS,
  HOSTNAME,
  type RawObject,
  storageClass,
  volume,
  volumeAttachment,
  type VolumeOptions,
  ZONE,
} from '../support/objects.js';
import { oneOrTwo, ZONES } from './random-constraints.js';

export const EBS_ZONE = 'topology.ebs.csi.aws.com/zone';
export const OTHER_DRIVER = 'disk.example.com';
const BETA_ZONE = 'failure-domain.beta.kubernetes.io/zone';
const SIZES = ['5Gi', '10Gi', '20Gi'] as const;

/** Makes up pods' volumes, and collects the objects behind them. */
export class RandomStorage {
  readonly objects: RawObject[];
  private readonly sharedClaims: RawObject[] = [];
  private count = 0;

  constructor(
    private readonly random: Random,
    private readonly nodeNames: string[],
  ) {
    const inZones = (key: string) => ({ matchLabelExpressions: [{ key, values: [random.pick(ZONES)] }] });
    this.objects = [
      storageClass('gp3'),
      storageClass('zonal', { provisioner: OTHER_DRIVER, allowedTopologies: [inZones(ZONE), inZones(EBS_ZONE)] }),
      storageClass('gp2', { provisioner: 'kubernetes.io/aws-ebs' }),
      storageClass('immediate', { volumeBindingMode: 'Immediate' }),
      storageClass('local', { provisioner: 'kubernetes.io/no-provisioner' }),
    ];
    for (let index = 0; index < 8; index++) this.addSpareVolume();
  }

  volumesFor(namespace: string, podName: string, isBound: boolean): object[] | undefined {
    if (!this.random.chance(0.45)) return undefined;
    return oneOrTwo(this.random, () => {
      const name = `v${this.count++}`;
      return { name, ...this.sourceFor(namespace, podName, name, isBound) };
    });
  }

  private sourceFor(namespace: string, podName: string, name: string, isBound: boolean): object {
    const { random } = this;
    if (random.chance(0.25)) return this.inlineDisk();
    if (random.chance(0.1)) {
      const owner = { apiVersion: 'v1', kind: 'Pod', name: podName, uid: `${namespace}/${podName}`, controller: true };
      // Only a pending pod gets a claim that is not its own: the scheduler fails outright on a node that holds one.
      const isForeign = podName.startsWith('pending') && random.chance(0.2);
      const owners = isForeign ? random.pick([[], [{ ...owner, uid: 'another' }]]) : [owner];
      this.addClaim(`${namespace}/${podName}-${name}`, isBound, owners);
      const { spec } = claim('template');
      return { ephemeral: { volumeClaimTemplate: { spec } } };
    }
    if (random.chance(0.02)) return { persistentVolumeClaim: { claimName: 'missing' } };
    let used = random.pick(this.sharedClaims.filter(({ metadata }) => metadata.namespace === namespace));
    if (used === undefined || random.chance(0.7))
      this.sharedClaims.push((used = this.addClaim(`${namespace}/${name}`, isBound)));
    return { persistentVolumeClaim: { claimName: used.metadata.name } };
  }

  private inlineDisk(): object {
    const readOnly = this.random.chance(0.5);
    return this.random.pick<object>([
      { awsElasticBlockStore: { volumeID: this.random.pick(['vol-1', 'vol-2']), readOnly } },
      { iscsi: { targetPortal: 'iscsi.invalid', iqn: 'iqn.2026-01.com.example:disk', lun: 0, readOnly } },
      { rbd: { monitors: this.random.pick([['a'], ['b'], ['a', 'b']]), image: 'disk', readOnly } },
      { gcePersistentDisk: { pdName: 'disk', readOnly } },
    ]);
  }

  private addClaim(key: string, isForBoundPod: boolean, ownerReferences?: object[]): RawObject {
    const { random } = this;
    const isDeleting = random.chance(0.03);
    const raw = claim(key, {
      accessMode: random.chance(0.25) ? 'ReadWriteOncePod' : 'ReadWriteOnce',
      metadata: {
        ownerReferences,
        ...(isDeleting && { deletionTimestamp: '2026-01-01T00:00:00Z', finalizers: ['example.com/hold'] }),
      },
      ...(random.chance(isForBoundPod ? 0.85 : 0.45) ? this.boundClaim() : this.unboundClaim(key)),
    });
    this.objects.push(raw);
    return raw;
  }

  private boundClaim(): ClaimOptions {
    const { random } = this;
    const name = `pv${this.count++}`;
    if (random.chance(0.06)) return { volume: name, status: { phase: random.pick(['Bound', 'Lost']) } };
    const zones = oneOrTwo(random, () => random.pick(ZONES)).join('__');
    const place = random.pick<VolumeOptions>([
      {},
      { on: { [random.pick([ZONE, EBS_ZONE])]: random.pick(ZONES) } },
      { labels: { [random.pick([ZONE, BETA_ZONE])]: zones } },
      { labels: { 'topology.kubernetes.io/region': 'us-east-1' } },
    ]);
    const spec = random.pick([
      {},
      {},
      { csi: { driver: OTHER_DRIVER, volumeHandle: name } },
      { csi: { driver: EBS, volumeHandle: 'vol-1' } },
      { csi: undefined, awsElasticBlockStore: { volumeID: `aws://us-east-1a/vol-${this.count}` } },
      { csi: undefined, nfs: { server: 'nfs.invalid', path: '/' } },
    ]);
    this.objects.push(volume(name, { ...place, spec, status: { phase: 'Bound' } }));
    if (random.chance(0.25)) this.objects.push(volumeAttachment(name, random.pick(this.nodeNames)!));
    return { volume: name };
  }

  private unboundClaim(key: string): ClaimOptions {
    const { random } = this;
    const className = random.chance(0.08)
      ? random.pick(['immediate', 'gone'])
      : random.pick(['gp3', 'gp2', 'zonal', 'local', 'local']);
    const [namespace, name] = key.split('/');
    if (random.chance(0.1)) this.addSpareVolume(className, { namespace, name });
    return {
      storageClass: className,
      size: random.pick(SIZES),
      selectedNode: random.chance(0.15) ? random.pick([...this.nodeNames, 'gone']) : undefined,
      spec: {
        volumeMode: random.chance(0.1) ? 'Block' : undefined,
        selector: random.chance(0.15) ? { matchLabels: { speed: 'fast' } } : undefined,
      },
    };
  }

  private addSpareVolume(className = this.random.pick(['local', 'local', 'local', 'zonal']), claimRef?: object): void {
    const { random } = this;
    // The scheduler chooses among volumes of one size in no fixed order, so no two are alike.
    const size = `${random.pick([5, 10, 20]) * 1024 + this.count}Mi`;
    this.objects.push(
      volume(`spare${this.count++}`, {
        storageClass: className,
        size,
        on: random.pick<Record<string, string>>([
          { [HOSTNAME]: random.pick(this.nodeNames)! },
          { [ZONE]: random.pick(ZONES) },
        ]),
        labels: { speed: random.pick(['fast', 'slow']) },
        spec: {
          claimRef,
          accessModes: [random.pick(['ReadWriteOnce', 'ReadWriteOnce', 'ReadWriteOncePod'])],
          volumeMode: random.chance(0.1) ? 'Block' : undefined,
        },
        status: { phase: random.chance(0.9) ? 'Available' : 'Released' },
      }),
    );
  }
}
