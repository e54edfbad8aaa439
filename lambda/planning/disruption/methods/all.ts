import type { Method } from '../command.js';
import { consolidation } from './consolidation.js';
import { drift } from './drift.js';
import { emptiness } from './emptiness.js';
import { expiry } from './expiry.js';
import { repair } from './repair.js';
import { requested } from './requested.js';
import { underUse } from './under-use.js';

/** In order: each method proposes for the nodes that the earlier ones have left. */
export const METHODS: Readonly<Record<string, Method>> = {
  repair,
  requested,
  emptiness,
  underUse,
  drift,
  expiry,
  consolidation,
};
