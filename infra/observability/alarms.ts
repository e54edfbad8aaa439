import { Duration } from 'aws-cdk-lib';
import { Alarm, ComparisonOperator, TreatMissingData, type AlarmProps } from 'aws-cdk-lib/aws-cloudwatch';
import { SnsAction } from 'aws-cdk-lib/aws-cloudwatch-actions';
import type { Construct } from 'constructs';
import type { DeploymentProps } from '../props.js';
import type { EbbtideMetrics } from './metrics.js';

/** Each alarm watches one metric, because CloudWatch bills by the metric watched. */
export function createAlarms(
  scope: Construct,
  clusterName: string,
  metrics: EbbtideMetrics,
  props: DeploymentProps,
): readonly Alarm[] {
  const { topic, pendingAlarmAfter = Duration.minutes(15) } = props;
  const alarm = (id: string, advice: string, options: Partial<AlarmProps> & Pick<AlarmProps, 'metric'>): Alarm =>
    new Alarm(scope, id, {
      alarmDescription: `Ebbtide, cluster ${clusterName}: ${advice}`,
      threshold: 1,
      evaluationPeriods: 1,
      treatMissingData: TreatMissingData.NOT_BREACHING,
      ...options,
    });
  const alarms = [
    alarm('NoSuccessfulIteration', 'no iteration has succeeded lately. Run `ebbtide doctor`.', {
      metric: metrics.successfulIterations,
      comparisonOperator: ComparisonOperator.LESS_THAN_THRESHOLD,
      evaluationPeriods: 5,
      treatMissingData: TreatMissingData.BREACHING,
    }),
    alarm('PodsPendingTooLong', 'a pod has been pending too long. Run `ebbtide why pod/NAMESPACE/NAME`.', {
      metric: metrics.longestPendingSeconds,
      threshold: pendingAlarmAfter.toSeconds(),
    }),
    alarm('DrainInTrouble', "a drain failed or is past its pods' deadline. Run `ebbtide status`.", {
      metric: metrics.troubledDrains,
    }),
    alarm('LaunchesFailing', 'a group cannot launch instances. Run `ebbtide status`.', {
      metric: metrics.launchFailures,
    }),
  ];
  if (topic) for (const each of alarms) each.addAlarmAction(new SnsAction(topic));
  return alarms;
}
