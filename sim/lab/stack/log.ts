import type { AuditLine } from '../../../lambda/ports/audit.js';

/** Metrics share the stream with the audit log, and what Node prints when it dies is not JSON. */
export function auditLineOf(text: string): AuditLine | undefined {
  const line = text.startsWith('{') ? (JSON.parse(text) as object) : {};
  return 'auditVersion' in line ? (line as AuditLine) : undefined;
}
