import type { Random } from '../../sim/random.js';

export const DEVICE = 'example.com/device';

function randomRequests(random: Random): Record<string, string> {
  return {
    ...(random.chance(0.8) && { cpu: random.pick(['0', '100m', '0.25', '500m', '1']) }),
    ...(random.chance(0.8) && { memory: random.pick(['128Mi', '0.5Gi', '1e9', '1536Mi']) }),
    ...(random.chance(0.1) && { 'ephemeral-storage': random.pick(['2Gi', '9Gi']) }),
  };
}

function randomContainer(random: Random, name: string, restartPolicy?: string) {
  // These cannot be overcommitted, so their limit is their request.
  const exact = {
    ...(random.chance(0.06) && { [DEVICE]: random.pick(['1', '2']) }),
    ...(random.chance(0.05) && { 'hugepages-2Mi': random.pick(['32Mi', '64Mi']), memory: '2Gi' }),
  };
  const requests = randomRequests(random);
  const resources = random.chance(0.2) ? { limits: { ...requests, ...exact } } : { requests, limits: exact };
  return { name, image: 'app', restartPolicy, resources, ports: undefined as object[] | undefined };
}

/** The containers, with their host ports, and everything else that adds to a pod's requests. */
export function randomResources(random: Random) {
  const containers = ['a', 'b'].slice(0, random.pick([1, 1, 2])).map((name) => randomContainer(random, name));
  const initContainers = ['i', 'j', 'k']
    .slice(0, random.pick([0, 0, 0, 1, 2, 3]))
    .map((name) => randomContainer(random, name, random.pick(['Always', undefined])));
  const hostNetwork = random.chance(0.15);
  if (random.chance(0.3)) {
    const port = random.pick([80, 443]);
    random.pick([...containers, ...initContainers])!.ports = [
      {
        containerPort: port,
        hostPort: random.chance(0.75) ? port : undefined,
        hostIP: random.pick([undefined, '0.0.0.0', '127.0.0.1', '127.0.0.2']),
        protocol: random.pick([undefined, 'TCP', 'UDP']),
      },
    ];
  }
  const overhead = random.chance(0.1) ? { cpu: '250m', memory: '1Gi' } : undefined;
  if (!random.chance(0.12)) return { containers, initContainers, hostNetwork, overhead };

  // What a pod states for itself may not be less than its containers' sum, so these ask for little.
  for (const container of [...containers, ...initContainers]) {
    container.resources = {
      requests: random.pick<Record<string, string>>([{}, { cpu: '100m' }, { memory: '128Mi' }]),
      limits: {},
    };
  }
  const whole = random.pick([
    { cpu: '1500m' },
    { memory: '3Gi' },
    { cpu: '1', memory: '2Gi', 'hugepages-2Mi': '64Mi' },
  ]);
  const resources = random.chance(0.5) ? { requests: whole, limits: whole } : { limits: whole };
  return { containers, initContainers, hostNetwork, overhead, resources };
}

/** The status of a pod that is being resized in place. */
export function randomResize(random: Random, { containers, initContainers }: ReturnType<typeof randomResources>) {
  const statusOf = ({ name }: { name: string }) => ({
    name,
    resources: random.chance(0.8) ? { requests: randomRequests(random) } : undefined,
    allocatedResources: random.chance(0.7) ? randomRequests(random) : undefined,
  });
  return {
    containerStatuses: containers.map(statusOf),
    initContainerStatuses: initContainers.map(statusOf),
    conditions: [{ type: 'PodResizePending', status: 'True', reason: random.pick(['Infeasible', 'Deferred']) }],
  };
}
