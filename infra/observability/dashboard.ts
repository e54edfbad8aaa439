import {
  AlarmStatusWidget,
  Dashboard,
  GraphWidget,
  LogQueryVisualizationType,
  LogQueryWidget,
  type IAlarm,
  type IMetric,
  type IWidget,
} from 'aws-cdk-lib/aws-cloudwatch';
import type { IFunction } from 'aws-cdk-lib/aws-lambda';
import type { ILogGroup } from 'aws-cdk-lib/aws-logs';
import type { IStateMachine } from 'aws-cdk-lib/aws-stepfunctions';
import type { Construct } from 'constructs';
import { METRIC_DIMENSION, type ClusterFigures } from '../../lambda/ports/metrics.js';
import type { EbbtideMetrics } from './metrics.js';
import { QUERIES, type Query } from './queries.js';

const FULL_WIDTH = 24;

interface DashboardSources {
  readonly clusterName: string;
  readonly metrics: EbbtideMetrics;
  readonly alarms: readonly IAlarm[];
  readonly iterationFunction: IFunction;
  readonly stateMachine: IStateMachine;
  readonly logGroup: ILogGroup;
}

/** The dashboard stays under 50 metrics, the limit for an account's free dashboards. */
export function createDashboard(scope: Construct, sources: DashboardSources): Dashboard {
  const { metrics, iterationFunction, stateMachine, alarms, clusterName, logGroup } = sources;
  const logGroupNames = [logGroup.logGroupName];
  const table = ({ title, lines }: Query): IWidget[] => [
    new LogQueryWidget({ title, logGroupNames, queryLines: lines, width: FULL_WIDTH }),
  ];
  const figures = (title: string, ...names: [keyof ClusterFigures, ...(keyof ClusterFigures)[]]): IWidget =>
    new LogQueryWidget({
      title,
      logGroupNames,
      queryLines: [
        // A log group that the user gives may be shared by clusters.
        `filter ${METRIC_DIMENSION} = '${clusterName}' and ispresent(${names[0]})`,
        `stats ${names.map((name) => `max(${name})`).join(', ')} by bin(5m)`,
      ],
      view: LogQueryVisualizationType.LINE,
      width: FULL_WIDTH / 3,
    });
  return new Dashboard(scope, 'Dashboard', {
    widgets: [
      [new AlarmStatusWidget({ title: `Ebbtide: ${clusterName}`, alarms: [...alarms], width: FULL_WIDTH })],
      [
        figures('Nodes, and those that a pod blocks', 'Nodes', 'BlockedNodes'),
        figures('Pending pods', 'PendingPods'),
        figures('Cost an hour, and the most that blockers add', 'DollarsPerHour', 'BlockedDollarsPerHour'),
      ],
      [
        graph('Iterations', metrics.successfulIterations, iterationFunction.metricErrors()),
        graph('Longest pending pod, in seconds', metrics.longestPendingSeconds),
        graph('Trouble', metrics.troubledDrains, metrics.launchFailures, metrics.unreadyNodes),
      ],
      [
        graph('Iteration time', iterationFunction.metricDuration({ statistic: 'p99' })),
        graph('Drain executions', stateMachine.metricStarted(), stateMachine.metricFailed()),
      ],
      table(QUERIES.actions),
      table(QUERIES.pods),
      table(QUERIES.nodes),
    ],
  });
}

function graph(title: string, ...left: IMetric[]): GraphWidget {
  return new GraphWidget({ title, left, leftYAxis: { min: 0 }, width: FULL_WIDTH / 3 });
}
