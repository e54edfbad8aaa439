import { HOUR_MS, MINUTE_MS, SECOND_MS } from '../../lambda/model/time.js';
import { globalTimeoutSeconds } from '../account/terminating.js';
import type { BridgeEvent, SimInstance } from '../account/types.js';
import type { WorldView } from '../world-view.js';

const MAINTENANCE_MARGIN_MS = HOUR_MS;
const SPOT_MARGIN_MS = 30 * SECOND_MS;
const HOOK_MARGIN_MS = 10 * MINUTE_MS;

/** How long AWS leaves each instance, from what the account has announced and not from Ebbtide's records. */
export class Deadlines {
  /** By node name. It includes the pods that have left. */
  private readonly longestGraceSeconds = new Map<string, number>();
  /** By instance id: every time that AWS has named, also those that it withdrew. */
  private readonly announcedMs = new Map<string, number[]>();
  /** The ARNs of the Health events that an iteration has handled. */
  private readonly heardArns = new Set<unknown>();
  /** By instance id: those that went with its damaged record. AWS does not repeat them. */
  private readonly lostArns = new Map<string, ReadonlySet<unknown>>();

  constructor(private readonly world: WorldView) {
    world.cluster.store.pods.onChange(({ before, after }) => {
      if (after?.spec.nodeName === undefined || before?.spec.nodeName !== undefined) return;
      const { nodeName, terminationGracePeriodSeconds: seconds } = after.spec;
      this.longestGraceSeconds.set(nodeName, Math.max(seconds, this.longestGraceSeconds.get(nodeName) ?? 0));
    });
    world.autoscaler.listen({
      ended: ({ kind, event, ending }) => {
        if (kind === 'iteration' && ending === 'returned')
          this.heardArns.add((event as Partial<BridgeEvent>).detail?.eventArn);
      },
    });
    world.records.onDamaged((instanceId) => this.lostArns.set(instanceId, new Set(this.heardArns)));
    world.account.on('event', ({ resources }) => {
      for (const { id, deadlines } of resources.flatMap((each) => world.account.instance(each) ?? [])) {
        this.announcedMs.set(id, [...(this.announcedMs.get(id) ?? []), ...deadlines.values()]);
      }
    });
  }

  /** AWS will take the instance, however far off that is. */
  isComing(instance: SimInstance): boolean {
    return this.isComingBy(instance, () => true);
  }

  /** The same, by the events that have reached Ebbtide. A maintenance record answers only for maintenance. */
  isKnownToBeComing(instance: SimInstance, cause: string): boolean {
    const isMaintenance = cause === 'maintenance';
    const counts = (notice: string): boolean =>
      notice === 'spot' ? !isMaintenance : this.heardArns.has(notice) && !this.lostArns.get(instance.id)?.has(notice);
    return this.isComingBy(isMaintenance ? { ...instance, hook: undefined } : instance, counts);
  }

  private isComingBy(instance: SimInstance, counts: (notice: string) => boolean): boolean {
    // A hook can outlast a machine that EC2 has taken.
    if (instance.machineState === 'shutting-down' || instance.machineState === 'terminated') return false;
    const nowMs = this.world.clock.nowMs();
    return (
      instance.hook !== undefined ||
      [...instance.deadlines].some(([notice, atMs]) => counts(notice) && atMs >= nowMs + SECOND_MS)
    );
  }

  /** Whether a pod's turn gives way. On spot it is kept for as long as its grace period allows. */
  isNearFor(instance: SimInstance, graceSeconds: number): boolean {
    const reclaimAtMs = instance.deadlines.get('spot');
    if (reclaimAtMs === undefined) return this.isNear(instance);
    return (
      reclaimAtMs - this.world.clock.nowMs() <= graceSeconds * SECOND_MS + SPOT_MARGIN_MS ||
      this.isOtherwiseNear(instance, this.world.clock.nowMs())
    );
  }

  /** Whatever its pods, too little time is left to put its drain off. */
  isDue(instance: SimInstance): boolean {
    const recordedMs = this.world.records.ofInstance(instance.id)?.reclaimAtMs ?? Infinity;
    const isHeard = (atMs: number): boolean => atMs >= recordedMs - SECOND_MS;
    const atMs = Math.min(...[...instance.deadlines.values()].filter(isHeard));
    return atMs - this.world.clock.nowMs() < MAINTENANCE_MARGIN_MS - MINUTE_MS;
  }

  /** At `atMs`, so little time is left that the promises to its pods give way. */
  isNear(instance: SimInstance, atMs = this.world.clock.nowMs()): boolean {
    return instance.deadlines.has('spot') || this.isOtherwiseNear(instance, atMs);
  }

  private isOtherwiseNear(instance: SimInstance, atMs: number): boolean {
    if (instance.lifecycleState === 'Terminating') return true;
    const nodeName = this.world.machines.nodeOf(instance)?.metadata.name ?? '';
    const graceEndsAtMs = atMs + ((this.longestGraceSeconds.get(nodeName) ?? 0) + 1) * SECOND_MS;
    return (
      this.maintenanceAtMs(instance) - graceEndsAtMs <= MAINTENANCE_MARGIN_MS ||
      this.hookEndsAtMs(instance) - graceEndsAtMs <= HOOK_MARGIN_MS
    );
  }

  /** A time that AWS has withdrawn still counts while the record has it, since the update may not have got through. */
  private maintenanceAtMs({ id, deadlines }: SimInstance): number {
    const recordedMs = this.world.records.ofInstance(id)?.reclaimAtMs ?? Infinity;
    const believed = (this.announcedMs.get(id) ?? []).filter((atMs) => Math.abs(atMs - recordedMs) < SECOND_MS);
    const scheduled = [...deadlines].flatMap(([notice, atMs]) => (notice === 'spot' ? [] : atMs));
    return Math.min(...scheduled, ...(deadlines.has('spot') ? [] : believed));
  }

  /** Heartbeats keep a hook alive, but only one that the settings name. */
  private hookEndsAtMs({ hook, group }: SimInstance): number {
    const { account, autoscaler } = this.world;
    const spec = account.group(group).spec.hook;
    if (hook === undefined || spec === undefined) return Infinity;
    if (!autoscaler.settings.lifecycleHookNames.includes(spec.name)) return hook.expiresAtMs;
    return hook.startedAtMs + globalTimeoutSeconds(spec.heartbeatTimeoutSeconds) * SECOND_MS;
  }
}
