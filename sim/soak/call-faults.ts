import { SECOND_MS } from '../../lambda/model/time.js';
import type { Random } from '../random.js';
import type { Call, Fault } from '../runtime/call.js';
import type { Interceptor } from '../runtime/gate.js';

type Kind = Extract<Fault, string> | 'stall';

const KINDS: readonly Kind[] = [
  'crash-before',
  'crash-after',
  'lost-request',
  'lost-reply',
  'resent',
  'throttle',
  'server-error',
  'conflict',
  'expired',
  'stall',
];
const SENT_ONCE = new Set(['SetDesiredCapacity', 'TerminateInstanceInAutoScalingGroup']);
/** Writes are few among the calls, and are where faults matter most. */
const WRITE_BIAS = 4;
const RESIZE_BIAS = 20;

function canMeet({ service, operation, isWrite }: Call, kind: Kind): boolean {
  if (kind === 'conflict') return operation === 'patch nodes' || operation === 'update configmaps';
  if (kind === 'expired') return /^(list|watch) /.test(operation);
  return kind !== 'resent' || (isWrite && service !== 'kubernetes' && !SENT_ONCE.has(operation));
}

/** Each seed has its own few kinds of fault and its own rate, which finds more than an even mix of all. */
export function randomCallFaults(random: Random): Interceptor {
  const kinds = KINDS.filter(() => random.chance(0.5));
  const rate = random.pick([0.001, 0.004, 0.015]);
  return (call) => {
    const bias = SENT_ONCE.has(call.operation) ? RESIZE_BIAS : call.isWrite ? WRITE_BIAS : 1;
    if (!random.chance(rate * bias)) return undefined;
    const kind = random.pick(kinds.filter((each) => canMeet(call, each)));
    // The longest stalls outlast the function, and leave its lock to expire.
    return kind === 'stall' ? { stallMs: random.pick([1, 4, 20, 50, 70]) * SECOND_MS } : kind;
  };
}
