import { SECOND_MS } from '../../lambda/model/time.js';
import type { Workload } from '../cluster/workload.js';
import type { Random } from '../random.js';
import type { World } from '../world.js';

interface TroubleContext {
  readonly world: World;
  readonly random: Random;
  /** As it was first applied. */
  readonly workload: Workload;
}

/** Usually mended within minutes. Otherwise it is part of the steady load that Ebbtide must come to rest under. */
function perhapsMend({ world, random }: TroubleContext, mend: () => void): void {
  if (random.chance(0.7)) world.clock.schedule(random.integer(20, 280) * SECOND_MS, mend);
}

function impair(context: TroubleContext, changes: Partial<Workload>): void {
  const { world, workload } = context;
  const { name, readySeconds, quotaPods } = workload;
  world.change(name, changes);
  perhapsMend(context, () => world.change(name, { readySeconds, quotaPods }));
}

const newImage = ({ world }: TroubleContext): string => `built-${world.clock.nowMs()}`;

/** What happens to a Deployment or a StatefulSet, other than a change of size. */
const WORKLOAD_TROUBLES: Readonly<Record<string, (context: TroubleContext) => void>> = {
  rollout: (context) => context.world.change(context.workload.name, { image: newImage(context) }),
  'broken rollout': (context) => impair(context, { image: newImage(context), readySeconds: Infinity }),
  'successors never Ready': (context) => impair(context, { readySeconds: Infinity }),
  'full quota': (context) => impair(context, { quotaPods: context.world.pods(context.workload.name).length }),
  'crash loop': ({ world, random, workload }) => {
    const pod = random.pick(world.readyPods(workload.name));
    if (pod) world.crashLoop(pod.metadata.name);
  },
  'reverted restart': ({ world, workload: { name } }) => {
    if (world.deployment(name)) world.people.annotateTemplate(name, { 'ebbtide/restarted-for': null });
  },
  'no admission policy': (context) => {
    context.world.setRestartPolicy(false);
    perhapsMend(context, () => context.world.setRestartPolicy(true));
  },
};

export function strikeWorkload(context: TroubleContext): void {
  const { world, random, workload } = context;
  const [name, trouble] = random.pick(Object.entries(WORKLOAD_TROUBLES)) ?? [];
  world.trace.note(`LOAD ${workload.name}: ${name}`);
  trouble?.(context);
}
