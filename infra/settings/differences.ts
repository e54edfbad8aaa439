import type { Assignment } from '../../lambda/config/resolve.js';
import { ALL_FIELDS, FIELDS } from '../../lambda/config/schema/schema.js';

const FIXED_DIFFERENCES =
  'Unlike in Cluster Autoscaler, and with no flag to change it: safe-to-evict "false" also holds for old ' +
  'kube-system pods, expendable pods are evicted and not killed, a discovery tag valued "false" opts its group ' +
  'out, and volume attach limits count on new nodes. See docs/migrating.md.';

/** Warnings, by id, about where Cluster Autoscaler's command line behaves differently in Ebbtide. */
export function* differencesFromAutoscaler(assignments: readonly Assignment[]): Iterable<[string, string]> {
  for (const field of ALL_FIELDS) {
    if (field.autoscalerDefault === undefined || assignments.some(({ name }) => name === field.name)) continue;
    yield [
      field.flag,
      `--${field.flag} is ${field.default ?? 'unset'} here. ${field.description} ` +
        `For Cluster Autoscaler's behaviour, pass --${field.flag}=${field.autoscalerDefault}.`,
    ];
  }
  const { flag } = FIELDS.discovery;
  if (assignments.filter(({ source }) => source === `--${flag}`).length > 1) {
    yield [
      flag,
      `--${flag} is repeated. Ebbtide manages a group that matches any one of them, where Cluster Autoscaler ` +
        'asks for all. For its behaviour, join the tags in one flag.',
    ];
  }
  yield ['fixed-differences', FIXED_DIFFERENCES];
}
