import { Logger } from '@aws-lambda-powertools/logger';
import { Metrics } from '@aws-lambda-powertools/metrics';
import { METRIC_NAMESPACE, type AuditSink, type IterationMetrics } from '../ports/audit.js';

const METHODS = { info: 'info', warning: 'warn', error: 'error' } as const;

export function createPowertoolsSink(clusterName: string): AuditSink {
  const logger = new Logger({ serviceName: 'ebbtide' });
  const metrics = new Metrics({ namespace: METRIC_NAMESPACE, serviceName: clusterName });
  return {
    write({ level = 'info', message, ...fields }) {
      logger[METHODS[level]](message, fields);
    },

    publishMetrics(values) {
      for (const name of Object.keys(values) as (keyof IterationMetrics)[]) {
        metrics.addMetric(name, name.endsWith('Seconds') ? 'Seconds' : 'Count', values[name]);
      }
      metrics.publishStoredMetrics();
    },
  };
}
