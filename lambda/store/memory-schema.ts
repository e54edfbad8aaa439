import * as z from 'zod/mini';
import type { Memory } from '../model/memory.js';
import { mapOf, number, pastTime, text, time, type Schema } from './schemas.js';

const amounts = mapOf(number);
const flag = z.optional(z.literal(true));

const kind = z.enum(['label', 'taint']);
const declaration = z.object({
  kind,
  key: text,
  value: text,
  sinceMs: time,
  standing: z.optional(z.enum(['proved', 'disproved'])),
});
const template = z.object({
  launchKey: text,
  typeName: text,
  labels: mapOf(text),
  taints: z.array(z.object({ key: text, value: text, effect: text })),
  capacity: amounts,
  allocatable: amounts,
  attachLimits: amounts,
  features: z.optional(z.array(text)),
  staticPodRequests: z.array(amounts),
  isPartial: flag,
  ofType: z.optional(
    z.object({ vcpus: z.optional(number), memoryMib: z.optional(number), podSlots: number, accelerators: number }),
  ),
  zoneIds: z.optional(mapOf(text)),
  sinceMs: z.optional(time),
  findings: z.optional(z.array(z.object({ kind, key: text, sinceMs: time, shownAtMs: time, isIntended: flag }))),
});

const attribute = z.union([text, z.number(), z.boolean(), z.object({ version: text })]);
const deviceTable = z.object({
  names: z.array(text),
  attributes: mapOf(z.array(z.nullable(attribute))),
  capacity: mapOf(z.array(z.nullable(text))),
  unmodelled: z.optional(text),
  isOfUnseenModel: flag,
});
const devices = z.object({
  launchKey: text,
  typeName: text,
  accelerators: number,
  tables: mapOf(deviceTable),
  isPartial: flag,
  seenAtMs: z.optional(time),
  lack: z.optional(z.object({ sinceMs: time, shownAtMs: time })),
});

const launchPrices = z.object({
  key: text,
  isSpot: z.boolean(),
  leastWeight: number,
  spot: z.optional(number),
  onDemand: z.optional(number),
});
const prices = z.object({ spot: amounts, onDemand: amounts, launch: z.optional(launchPrices) });

const streak = z.optional(z.object({ atMs: pastTime, count: number }));
const reason = z.enum(['LaunchFailed', 'LaunchTimedOut', 'NeverRegistered']);
const backoff = z.object({ failedAtMs: pastTime, untilMs: time, durationMs: number, reason, message: text });
const zoneMiss = z.object({
  atMs: pastTime,
  lackedLaunches: z.optional(number),
  allowedLaunches: z.optional(number),
  cause: z.optional(text),
  untilMs: z.optional(time),
});
const group = z.object({
  firstSeenAtMs: pastTime,
  desiredCapacity: number,
  scaledUpAtMs: z.optional(pastTime),
  replacedAtMs: z.optional(pastTime),
  unmetSinceMs: z.optional(pastTime),
  metAtMs: z.optional(pastTime),
  backoff: z.optional(backoff),
  zoneBackoffs: z.optional(mapOf(backoff)),
  zoneMisses: z.optional(mapOf(zoneMiss)),
  headroomLoss: streak,
  swapLoss: streak,
  repairs: streak,
  template: z.optional(template),
  declarations: z.optional(z.array(declaration)),
  devices: z.optional(devices),
  prices: z.optional(prices),
});
const timers = mapOf(pastTime);

/** What each section's shards hold. */
export const SHARD_SCHEMAS: { readonly [Section in keyof Memory]: Schema<Memory[Section]> } = {
  cluster: mapOf(z.object({ firstContactAtMs: pastTime, uid: z.optional(text) })),
  groups: mapOf(group),
  instances: mapOf(
    z.object({
      firstSeenAtMs: time,
      hadNode: flag,
      mayHaveHadNode: flag,
      group: z.optional(text),
      timedOut: flag,
      hasRecurringDemand: flag,
    }),
  ),
  unneededSinceMs: timers,
  underUsedSinceMs: timers,
  blockedSinceMs: timers,
  drainedSinceMs: timers,
  purchases: mapOf(z.object({ group: text, atMs: pastTime, isCounted: flag, futileCounts: amounts })),
  resumeAt: amounts,
  reported: mapOf(z.object({ digest: text, atMs: pastTime })),
};
