import { concurrently } from '../concurrently.js';
import type { Settings } from '../config/settings.js';
import { describeError } from '../errors.js';
import { counted } from '../model/finding.js';
import { SECOND_MS } from '../model/time.js';
import { AUDIT_SCHEMA_VERSION, type AuditEntry } from '../ports/audit.js';
import type { ClusterEvent } from '../ports/cluster.js';
import type { DrainPorts, Invocation } from '../ports/ports.js';

const CONCURRENT_EVENTS = 10;
/** A burst of thousands of pods must not become a burst against etcd. The log has them all. */
const MAX_EVENTS = 500;
const RESERVED_MS = 5 * SECOND_MS;

/** Log lines go out at once. Events and notifications wait for `flush`, so that they never delay an action. */
export class Reporter {
  private readonly events: ClusterEvent[] = [];
  private readonly notifications: AuditEntry[] = [];

  constructor(
    private readonly ports: Pick<DrainPorts, 'sink' | 'cluster' | 'notifier'>,
    private readonly settings: Settings,
    private readonly invocation: Invocation,
  ) {}

  log(entry: AuditEntry): void {
    const { clusterName: cluster, dryRun } = this.settings;
    const iterationId = this.invocation.awsRequestId;
    this.ports.sink.write({ ...entry, auditVersion: AUDIT_SCHEMA_VERSION, cluster, iterationId, dryRun });
  }

  /** Logs the entry, and queues it for the SNS topic. */
  notify(entry: AuditEntry): void {
    this.log(entry);
    this.notifications.push(entry);
  }

  /** Queues a Kubernetes Event. With no subject it goes on the status ConfigMap, as Cluster Autoscaler's do. */
  announce(event: Omit<ClusterEvent, 'subject'> & { readonly subject?: ClusterEvent['subject'] }): void {
    const { dryRun, writeStatusConfigMap, statusConfigMapName: name, namespace } = this.settings;
    if (dryRun || (!event.subject && !writeStatusConfigMap)) return;
    this.events.push({ ...event, subject: event.subject ?? { kind: 'ConfigMap', name, namespace } });
  }

  /** Never throws, because the actions have already been taken and logged. */
  async flush(): Promise<void> {
    for (const result of await Promise.allSettled([this.sendNotifications(), this.sendEvents()])) {
      if (result.status === 'fulfilled') continue;
      const message = `An Event or a notification was not delivered. ${describeError(result.reason)}`;
      this.log({ event: 'notice', level: 'warning', reason: 'ReportFailed', message });
    }
  }

  private async sendNotifications(): Promise<void> {
    const notifications = this.notifications.splice(0);
    const [first] = notifications;
    if (!first || this.settings.dryRun) return;
    const what = notifications.length === 1 ? first.event.replace('-', ' ') : counted(notifications.length, 'event');
    const lines = notifications.map(({ node, message }) => (node === undefined ? message : `${node}: ${message}`));
    await this.ports.notifier?.publish({ title: `Ebbtide, ${this.settings.clusterName}: ${what}`, lines });
  }

  private async sendEvents(): Promise<void> {
    const isAboutPod = ({ subject }: ClusterEvent): number => Number(subject.kind === 'Pod');
    const events = this.events.splice(0).sort((first, second) => isAboutPod(first) - isAboutPod(second));
    const send = async (event: ClusterEvent): Promise<void> => {
      if (this.invocation.getRemainingTimeInMillis() > RESERVED_MS) await this.ports.cluster.recordEvent(event);
    };
    await concurrently(events.slice(0, MAX_EVENTS), CONCURRENT_EVENTS, send);
  }
}
