import { afterEach, describe, expect, it, vi } from 'vitest';
import { METRIC_DIMENSION, METRIC_NAMESPACE } from '../../lambda/ports/audit.js';
import { createPowertoolsSink } from '../../lambda/reporting/powertools-sink.js';

function printedBy(stream: NodeJS.WriteStream, print: () => void): string[] {
  const write = vi.spyOn(stream, 'write').mockReturnValue(true);
  print();
  return write.mock.calls.flatMap(([text]) => String(text).trimEnd().split('\n'));
}

afterEach(() => vi.restoreAllMocks());

describe('the Powertools sink', () => {
  it('writes an entry as one line with its fields at the top, whatever its text holds', () => {
    const line = {
      event: 'node-verdict',
      message: 'a\n{"event":"forged"}',
      node: 'n1',
      auditVersion: 1,
      cluster: 'demo',
      iterationId: 'r',
      dryRun: false,
    } as const;
    const printed = printedBy(process.stdout, () => createPowertoolsSink('demo').write(line));

    expect(printed.map((text) => JSON.parse(text))).toMatchObject([{ ...line, level: 'INFO' }]);
  });

  it('publishes metrics under the one dimension that the alarms use', () => {
    const metrics = { SuccessfulIterations: 1, LongestPendingSeconds: 7, TroubledDrains: 0, LaunchFailures: 2 };
    const [text] = printedBy(process.stdout, () => createPowertoolsSink('demo').publishMetrics(metrics));

    expect(JSON.parse(text!)).toMatchObject({
      ...metrics,
      [METRIC_DIMENSION]: 'demo',
      _aws: { CloudWatchMetrics: [{ Namespace: METRIC_NAMESPACE, Dimensions: [[METRIC_DIMENSION]] }] },
    });
  });
});
