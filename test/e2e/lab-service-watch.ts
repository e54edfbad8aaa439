import { once } from 'node:events';
import type { IncomingMessage } from 'node:http';
import { get } from 'node:https';
import { createInterface } from 'node:readline';
import { expect } from 'vitest';
import type { ControlPlane } from '../../sim/lab/control-plane.js';
import { until } from './lab-scene.js';

function isServing({ metadata, status }: any) {
  const isReady = status.conditions?.some((each: any) => each.type === 'Ready' && each.status === 'True');
  return isReady && !metadata.deletionTimestamp;
}

/** Counts an app's Ready pods after every change to one, so that no gap is too short to see. */
export async function watchService({ server, caPem, adminIdentity }: ControlPlane, app: string, replicas: number) {
  const url = `${server}/api/v1/namespaces/default/pods?watch=true&labelSelector=app=${app}`;
  const request = get(url, { ca: caPem, headers: { authorization: `Bearer ${adminIdentity.token}` } });
  const [response] = (await once(request, 'response')) as [IncomingMessage];
  const serving = new Set<string>();
  let fewest = Infinity;
  let isWatching = true;
  response.on('close', () => (isWatching = false));
  createInterface({ input: response })
    .on('error', () => (isWatching = false))
    .on('line', (line) => {
      const { type, object } = JSON.parse(line);
      if (type !== 'DELETED' && isServing(object)) serving.add(object.metadata.uid);
      else serving.delete(object.metadata.uid);
      fewest = Math.min(fewest, serving.size);
    });
  const whole = () => until(() => expect(serving.size).toBe(replicas));
  await whole();
  fewest = replicas;
  return {
    /** Waits until every replica is Ready. */
    whole,
    /** The fewest that were Ready at once, since they first all were. */
    fewestReady() {
      expect(isWatching).toBe(true);
      return fewest;
    },
  };
}
