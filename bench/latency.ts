import { defaultSettings } from '../lambda/config/defaults.js';
import { sumBy } from '../lambda/model/collections.js';
import { MINUTE_MS } from '../lambda/model/time.js';
import { Random } from '../sim/random.js';
import { World } from '../sim/world.js';

export interface LatencyFigures {
  readonly podCount: number;
  readonly meanMs: number;
  readonly longestMs: number;
}

const POD_COUNT = 300;

/** From the creation of a pod that needs a node of its own until the call that asks for it, at the default cadence. */
export async function measureLatency(podCount = POD_COUNT): Promise<LatencyFigures> {
  const world = new World({
    groups: [{ name: 'general', desiredCapacity: 0, maxSize: podCount }],
    settings: { scanIntervalMs: defaultSettings().scanIntervalMs },
  });
  const random = new Random(1, 'arrivals');
  const latenciesMs: number[] = [];
  for (let replicas = 1; replicas <= podCount; replicas++) {
    await world.run(Math.round(random.fraction() * MINUTE_MS));
    world.apply({ name: 'large', replicas, cpu: 3 });
    latenciesMs.push(await world.runUntil(() => world.desired('general') >= replicas));
  }
  return { podCount, meanMs: sumBy(latenciesMs, (ms) => ms) / podCount, longestMs: Math.max(...latenciesMs) };
}
