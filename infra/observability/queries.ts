import { CfnQueryDefinition, type ILogGroup } from 'aws-cdk-lib/aws-logs';
import type { Construct } from 'constructs';
import type { AuditEvent, AuditLine } from '../../lambda/ports/audit.js';

export interface Query {
  readonly title: string;
  readonly lines: string[];
}

function fields(...names: (keyof AuditLine)[]): string {
  return `fields @timestamp, ${names.join(', ')}`;
}

function eventIn(...events: AuditEvent[]): string {
  return `event in ${JSON.stringify(events)}`;
}

const NEWEST_FIRST = ['sort @timestamp desc', 'limit 200'];

// Verdicts are logged when they change, so the newest line of a pod or a node is its state now.
export const QUERIES = {
  pods: {
    title: 'Why is this pod pending',
    lines: [
      fields('pod', 'reason', 'message', 'remedy'),
      `filter ${eventIn('pod-verdict')} and pod like /./`,
      ...NEWEST_FIRST,
    ],
  },
  nodes: {
    title: 'Why is this node still here',
    lines: [
      fields('node', 'event', 'reason', 'message', 'remedy', 'dollarsPerHour', 'removalId'),
      'filter node like /./',
      ...NEWEST_FIRST,
    ],
  },
  actions: {
    title: 'What did the autoscaler do',
    lines: [
      fields('event', 'group', 'node', 'pod', 'message', 'dryRun'),
      'filter ispresent(auditVersion)',
      `filter not (${eventIn('iteration-finished', 'iteration-skipped', 'node-verdict', 'pod-verdict', 'notice')})`,
      ...NEWEST_FIRST,
    ],
  },
  removals: {
    title: 'Follow one removal',
    lines: [fields('removalId', 'node', 'event', 'pod', 'message'), 'filter removalId like /./', 'sort @timestamp asc'],
  },
} satisfies Record<string, Query>;

export function saveQueries(scope: Construct, clusterName: string, logGroup: ILogGroup): void {
  for (const [id, { title, lines }] of Object.entries(QUERIES)) {
    new CfnQueryDefinition(scope, `Query-${id}`, {
      name: `Ebbtide/${clusterName}/${title}`,
      logGroupNames: [logGroup.logGroupName],
      queryString: lines.join('\n| '),
    });
  }
}
