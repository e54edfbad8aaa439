import { groupBy } from '../../lambda/model/collections.js';
import type { Workload } from '../../sim/cluster/workload.js';
import { TRACE_SECONDS, type Row } from './read.js';

/** A workload is created, or resized. */
export interface Change {
  readonly atSeconds: number;
  readonly workload: Workload;
}

/** The rows that can share a pod template. A Job's pods also start together, and run equally long. */
function templateKey({ workload, kind, cpu_m, memory_mib, start_s, end_s }: Row): string {
  return JSON.stringify([workload, kind, cpu_m, memory_mib, ...(kind === 'job' ? [start_s, end_s] : [])]);
}

function resizes(rows: readonly Row[], workload: Workload): Change[] {
  const times = new Set(rows.flatMap(({ start_s, end_s }) => [start_s, end_s]));
  return [...times].map((atSeconds) => {
    const replicas = rows.filter(({ start_s, end_s }) => start_s <= atSeconds && atSeconds < end_s).length;
    return { atSeconds, workload: { ...workload, replicas } };
  });
}

/** In order of time. A trace's names need not be valid in Kubernetes, so workloads are numbered. */
export function changesOf(trace: readonly Row[]): Change[] {
  return [...groupBy(trace, templateKey).values()]
    .flatMap((rows, index): Change[] => {
      const [{ kind, cpu_m, memory_mib, start_s, end_s }] = rows as [Row];
      const workload = { name: `${kind}${index}`, cpu: cpu_m / 1000, memoryGib: memory_mib / 1024 };
      if (kind === 'service') return resizes(rows, workload);
      const job = { kind: 'Job', replicas: rows.length, runSeconds: end_s - start_s } as const;
      return [{ atSeconds: start_s, workload: { ...workload, ...job } }];
    })
    .filter(({ atSeconds }) => atSeconds < TRACE_SECONDS)
    .sort((a, b) => a.atSeconds - b.atSeconds);
}
