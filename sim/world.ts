import { defaultSettings } from '../lambda/config/defaults.js';
import type { Settings } from '../lambda/config/settings.js';
import { HOUR_MS, MINUTE_MS } from '../lambda/model/time.js';
import type { AuditEvent } from '../lambda/ports/audit.js';
import { EmbeddedAccount } from './account/account.js';
import { discoveryTags, type GroupSpec, type Timings } from './account/types.js';
import { installRestartPolicy, removeRestartPolicy } from './cluster/admission.js';
import { setBudget } from './cluster/budgets.js';
import { EmbeddedCluster } from './cluster/cluster.js';
import { installDeviceClass } from './cluster/device-requests.js';
import { isServing } from './cluster/facts.js';
import type { DeploymentObject, NodeObject, PodObject } from './cluster/objects.js';
import type { Workload } from './cluster/workload.js';
import { ManagedNodeGroups } from './eks.js';
import { Faults } from './faults.js';
import { Machines } from './machines.js';
import { narrate } from './narration.js';
import { People } from './people.js';
import { Referee } from './promises/referee.js';
import { Random } from './random.js';
import { RecordLog } from './record-log.js';
import { Autoscaler, type Command, type LoggedLine } from './runtime/autoscaler.js';
import type { Call, Run } from './runtime/call.js';
import { Gate } from './runtime/gate.js';
import { MemoryTable, type TableBackend } from './runtime/memory-table.js';
import { Trace } from './trace.js';
import { VirtualClock } from './virtual-clock.js';
import type { WorldView } from './world-view.js';

export const CLUSTER_NAME = 'demo';
/** A Monday. */
const START_MS = Date.parse('2026-06-01T12:00:00Z');

const TRACE_LINES_IN_ERROR = 60;

export interface WorldOptions {
  /** Each gets the discovery tags, and its first nodes are an hour old and Ready. */
  readonly groups: readonly GroupSpec[];
  /** Laid over the defaults, except that the cluster is scanned once a minute. */
  readonly settings?: Partial<Settings>;
  readonly workloads?: readonly Workload[];
  readonly seed?: number;
  readonly startAtMs?: number;
  readonly timings?: Partial<Timings>;
  /** In memory unless given. */
  readonly table?: TableBackend;
  /** Running goes on past a broken promise, which is left in `referee.violations`. */
  readonly collectsViolations?: boolean;
}

/** A cluster, an AWS account and Ebbtide's production code on one virtual clock, with the promises watched. */
export class World implements WorldView {
  readonly clock: VirtualClock;
  readonly trace: Trace;
  readonly cluster: EmbeddedCluster;
  readonly account: EmbeddedAccount;
  readonly machines: Machines;
  readonly table: TableBackend;
  readonly gate: Gate;
  readonly autoscaler: Autoscaler;
  readonly records: RecordLog;
  readonly faults: Faults;
  readonly people: People;
  readonly eks: ManagedNodeGroups;
  readonly referee: Referee;
  readonly log: LoggedLine[] = [];
  /** The cluster that Ebbtide's endpoint leads to. */
  reachedCluster: EmbeddedCluster;

  constructor(private readonly options: WorldOptions) {
    const { seed = 1, startAtMs = START_MS } = options;
    const clock = (this.clock = new VirtualClock(startAtMs));
    this.trace = new Trace(clock);
    this.cluster = this.reachedCluster = new EmbeddedCluster('uid', clock, new Random(seed, 'scheduler'));
    this.account = new EmbeddedAccount(clock, options.timings);
    this.machines = new Machines(this.account, this.cluster);
    this.table = options.table ?? new MemoryTable();
    this.gate = new Gate(clock, new Random(seed, 'latency'));
    this.records = new RecordLog(this.gate);
    this.faults = new Faults(this.gate);
    this.people = new People(this.cluster.store);
    this.eks = new ManagedNodeGroups(this);
    this.autoscaler = new Autoscaler(
      { ...defaultSettings(CLUSTER_NAME), clusterKind: 'eks', scanIntervalMs: MINUTE_MS, ...options.settings },
      {
        clock,
        gate: this.gate,
        account: this.account,
        table: this.table,
        apiServer: () => this.reachedCluster.api,
        onLog: (line) => this.keep(line),
      },
    );
    this.setRestartPolicy(true);
    narrate(this);
    this.referee = new Referee(this);
    for (const group of options.groups) this.addGroup(group);
    this.apply(...(options.workloads ?? []));
  }

  addGroup(spec: GroupSpec): void {
    if (spec.devices) installDeviceClass(this.cluster.store, spec.devices.driver);
    this.account.addGroup({ initialAgeMs: HOUR_MS, ...spec, tags: { ...discoveryTags(CLUSTER_NAME), ...spec.tags } });
  }

  apply(...workloads: readonly Workload[]): void {
    for (const workload of workloads) this.cluster.controllers.apply(workload);
  }

  scale(workload: string, replicas: number): void {
    this.change(workload, { replicas });
  }

  /** With `readySeconds: Infinity`, the pods that are there stay Ready and no later one gets Ready. */
  change(workload: string, changes: Partial<Workload>): void {
    this.cluster.controllers.change(workload, changes);
  }

  crashLoop(podName: string): void {
    const pod = this.cluster.store.pods.get(`default/${podName}`);
    if (pod === undefined) throw new Error(`No pod is named ${podName}`);
    this.cluster.kubelets.crashLoop(pod);
  }

  /** The admission policy that confines Ebbtide's patches of Deployments. A world starts with it. */
  setRestartPolicy(isInstalled: boolean): void {
    if (isInstalled) installRestartPolicy(this.cluster.store, this.autoscaler.settings);
    else removeRestartPolicy(this.cluster.store);
  }

  setBudget(workload: string, minAvailable: number): void {
    setBudget(this.cluster.store, workload, minAvailable);
  }

  /** Ebbtide's endpoint leads to another, empty cluster, until `reachedCluster` is set back. */
  pointAtAnotherCluster(): void {
    this.reachedCluster = new EmbeddedCluster('other', this.clock, new Random(0, 'scheduler'));
  }

  /** Throws as soon as a promise is broken. */
  async run(durationMs: number): Promise<void> {
    await this.advance(durationMs, () => false);
  }

  /** Returns how long it took, and throws if it takes longer than `limitMs`. */
  async runUntil(isReached: () => unknown, limitMs = HOUR_MS): Promise<number> {
    const startedAtMs = this.clock.nowMs();
    await this.advance(limitMs, () => Boolean(isReached()));
    if (!isReached()) throw this.failure(`Not reached in ${limitMs / MINUTE_MS} minutes: ${isReached.toString()}`);
    return this.clock.nowMs() - startedAtMs;
  }

  /**
   * For when faults have stopped and load is steady: the system must converge (P10) and then keep still (P11), for
   * longer than its timers and for at least `stillMs`.
   */
  async expectToSettle(limitMs = 4 * HOUR_MS, stillMs = 0): Promise<void> {
    await this.referee.awaitRest({ limitMs, stillMs }, (durationMs) => this.run(durationMs));
    await this.run(0);
  }

  /** Runs code with Ebbtide's ports, as the command line does. */
  async operate<T>(command: (...parts: Parameters<Command>) => Promise<T>): Promise<T> {
    const endings: { run: Run; output: unknown }[] = [];
    this.autoscaler.operator.invoke(command, (run, output) => endings.push({ run, output }));
    await this.runUntil(() => endings.length > 0);
    const [{ run, output } = {}] = endings;
    if (run?.ending === 'returned') return output as T;
    throw run?.error instanceof Error ? run.error : new Error(`The command ${run?.ending}`, { cause: run?.error });
  }

  /** Collects the calls made from now on, whether or not they arrive. */
  watchCalls(): Call[] {
    const calls: Call[] = [];
    this.gate.observe({ finished: (call) => calls.push(call) });
    return calls;
  }

  lines(event: AuditEvent): LoggedLine[] {
    return this.log.filter((line) => line.event === event);
  }

  nodeNames(): string[] {
    return this.cluster.store.nodes.all().map(({ metadata }) => metadata.name);
  }

  node(name: string): NodeObject | undefined {
    return this.cluster.store.nodes.get(name);
  }

  /** The workload's pods that have not finished. */
  pods(workload: string): PodObject[] {
    return this.cluster.store.podsOf(workload);
  }

  readyPods(workload: string): PodObject[] {
    return this.pods(workload).filter(isServing);
  }

  deployment(name: string): DeploymentObject | undefined {
    return this.cluster.store.deployments.get(`default/${name}`);
  }

  /** The unbound pods that a scheduler is trying to place. */
  pendingPods(): PodObject[] {
    return this.cluster.store.unboundPods().filter((pod) => !this.cluster.scheduler.isQueued(pod));
  }

  desired(group: string): number {
    return this.account.group(group).desiredCapacity;
  }

  instanceId(nodeName: string): string {
    return this.machines.instanceNamed(nodeName).id;
  }

  private async advance(durationMs: number, isDone: () => boolean): Promise<void> {
    const mustStop = (): boolean => !this.options.collectsViolations && this.referee.violations.length > 0;
    await this.clock.advance(durationMs, () => mustStop() || isDone());
    if (mustStop()) throw this.failure(this.referee.violations.join('\n'));
  }

  private failure(message: string): Error {
    return new Error(`${message}\n\n${this.trace.format(TRACE_LINES_IN_ERROR)}`);
  }

  private keep(line: LoggedLine): void {
    this.log.push(line);
    if (line.event === 'iteration-finished') return;
    this.trace.note(
      `${line.iterationId} logs ${line.event} ${[line.node, line.pod].filter(Boolean).join(' ')}: ${line.message}`,
    );
  }
}
