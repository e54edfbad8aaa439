import {
  AlarmStatusWidget,
  Dashboard,
  GraphWidget,
  LogQueryWidget,
  type IMetric,
  type IWidget,
} from 'aws-cdk-lib/aws-cloudwatch';
import type { Ebbtide } from '../ebbtide.js';
import { QUERIES, type Query } from './queries.js';

const FULL_WIDTH = 24;

/** It stays under 50 metrics, the limit for an account's free dashboards. */
export function createDashboard(ebbtide: Ebbtide): Dashboard {
  const { metrics, iterationFunction, stateMachine, alarms, clusterName } = ebbtide;
  const logGroupNames = [ebbtide.logGroup.logGroupName];
  const table = ({ title, lines }: Query): IWidget[] => [
    new LogQueryWidget({ title, logGroupNames, queryLines: lines, width: FULL_WIDTH }),
  ];
  return new Dashboard(ebbtide, 'Dashboard', {
    widgets: [
      [new AlarmStatusWidget({ title: `Ebbtide: ${clusterName}`, alarms: [...alarms], width: FULL_WIDTH })],
      [
        graph('Iterations', metrics.successfulIterations, iterationFunction.metricErrors()),
        graph('Longest pending pod, in seconds', metrics.longestPendingSeconds),
        graph('Trouble', metrics.troubledDrains, metrics.launchFailures),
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
