import { expect, it, vi } from 'vitest';
import { QUERIES } from '../../infra/observability/queries.js';
import type { AuditLine, AuditSink } from '../../lambda/ports/audit.js';
import { createPowertoolsSink } from '../../lambda/reporting/powertools-sink.js';
import { propertiesOf, synthesize } from './support.js';

/** The one JSON line that a function writes. */
function lineWrittenBy(use: (sink: AuditSink) => void): any {
  const write = vi.spyOn(process.stdout, 'write').mockReturnValue(true);
  try {
    use(createPowertoolsSink('demo'));
    expect(write).toHaveBeenCalledOnce();
    return JSON.parse(String(write.mock.calls[0]![0]));
  } finally {
    write.mockRestore();
  }
}

it('has alarms on exactly the metrics that the functions emit', () => {
  const line = lineWrittenBy((sink) =>
    sink.publishMetrics({ SuccessfulIterations: 1, LongestPendingSeconds: 0, TroubledDrains: 0, LaunchFailures: 0 }),
  );
  const [{ Namespace, Dimensions, Metrics }] = line._aws.CloudWatchMetrics;
  const emitted = Dimensions.flatMap((names: string[]) =>
    Metrics.map((metric: any) => ({
      Namespace,
      MetricName: metric.Name,
      Dimensions: names.map((Name) => ({ Name, Value: line[Name] })),
    })),
  );
  expect(propertiesOf(synthesize().template, 'AWS::CloudWatch::Alarm')).toMatchObject(emitted);
});

it('queries only fields that are at the top of a log line', () => {
  const entry: Required<Omit<AuditLine, 'level' | 'details'>> = {
    auditVersion: 1,
    cluster: 'demo',
    iterationId: 'request',
    dryRun: false,
    event: 'pod-evicted',
    message: 'Evicted.',
    reason: 'Unneeded',
    remedy: 'None.',
    node: 'n1',
    pod: 'default/web',
    group: 'web',
    instanceId: 'i-1',
    removalId: 'removal',
    dollarsPerHour: 0.1,
  };
  const line = lineWrittenBy((sink) => sink.write(entry));
  const queried = Object.values(QUERIES).flatMap(({ lines }) => lines[0]!.split(', ').slice(1));
  expect(Object.keys(line)).toEqual(expect.arrayContaining([...queried, 'auditVersion']));
  expect(line).toMatchObject(entry);
});
