import { Cron } from 'croner';
import type { Range, Settings, TimeWindow } from '../../lambda/config/settings.js';
import { groupBy, sumBy } from '../../lambda/model/collections.js';
import { counted } from '../../lambda/model/finding.js';
import { isOptedOut } from '../../lambda/model/node-marks.js';
import type { Plan } from '../../lambda/model/plan.js';
import { DAY_MS } from '../../lambda/model/time.js';
import { SCALE_DOWN_DISABLED_ANNOTATION } from '../../lambda/model/well-known.js';
import type { Situation } from '../situation.js';
import { type Change, editCluster, editGroups, editSettings } from './change.js';
import { openAt, type SteadyState } from './steady-state.js';

const WAITS_FOR_LAUNCH = 'When load rises, pods wait for nodes to launch, and fewer are left if one fails.';
const SAMPLED = { openings: 200, spanMs: 28 * DAY_MS };

function shareOfTimeIn(window: TimeWindow | undefined, nowMs: number): number {
  if (!window) return 1;
  const all = new Cron(window.cron, { timezone: window.timeZone })
    .nextRuns(SAMPLED.openings, new Date(nowMs - window.durationMs))
    .map((opening) => opening.getTime());
  // From one opening to another, so that no window is cut in two.
  const [firstMs = nowMs] = all;
  const openings = all.filter((atMs, index) => index < 2 || atMs <= firstMs + SAMPLED.spanMs);
  const gapsMs = openings.slice(1).map((atMs, index) => atMs - (openings[index] ?? atMs));
  return sumBy(gapsMs, (gapMs) => Math.min(gapMs, window.durationMs)) / (sumBy(gapsMs, Number) || Infinity);
}

function heldBy({ nodes }: Plan, reason: string, group?: string): string[] {
  return nodes
    .filter((node) => (group ?? node.group) === node.group && node.holds.some((hold) => hold.reason === reason))
    .map(({ name }) => name);
}

function minimum(change: Omit<Change, 'kind' | 'risk'>): Change {
  return { kind: 'minimum', risk: WAITS_FOR_LAUNCH, ...change };
}

function groupMinimums({ snapshot }: SteadyState, plan: Plan): Change[] {
  return snapshot.groups
    .filter(({ minSize, desiredCapacity, instances }) =>
      instances.some(({ weight }) => minSize > 0 && desiredCapacity - weight < minSize),
    )
    .map(({ name, minSize }) =>
      minimum({
        subject: `minimum of group ${name}`,
        remedy: `Lower it from ${minSize}, on the group and in any --nodes. The figure is for 0.`,
        apply: editGroups((groups) => groups.map((group) => (group.name === name ? { ...group, minSize: 0 } : group))),
        nodes: heldBy(plan, 'MinSize', name),
      }),
    );
}

function clusterMinimums({ coresTotal, memoryTotalGib, gpuTotal }: Settings, plan: Plan): Change[] {
  const lifted = <Limit extends Range>(limit: Limit): Limit => ({ ...limit, min: 0 });
  const limits: [string, readonly Range[], Partial<Settings>][] = [
    ['cores-total', [coresTotal], { coresTotal: lifted(coresTotal) }],
    ['memory-total', [memoryTotalGib], { memoryTotalGib: lifted(memoryTotalGib) }],
    ['gpu-total', gpuTotal, { gpuTotal: gpuTotal.map(lifted) }],
  ];
  return limits
    .filter(([, ranges]) => ranges.some(({ min }) => min > 0))
    .map(([flag, , edit]) =>
      minimum({
        subject: `minimum of --${flag}`,
        remedy: 'Lower it. The figure is for 0.',
        apply: editSettings(() => edit),
        nodes: heldBy(plan, 'ClusterMinimum'),
      }),
    );
}

/** The steady state lists the entries that are open now, in the same order. */
function schedules({ settings, nowMs }: Situation, plan: Plan): Change[] {
  const during = (window: TimeWindow | undefined): string => (window ? ` in the window "${window.cron}"` : '');
  const headroom = openAt(settings.headroom, nowMs).map((entry, index) =>
    minimum({
      subject: `headroom of group ${entry.group}${during(entry.window)}`,
      remedy: 'Lower its --headroom. The figure is for none.',
      apply: editSettings((own) => ({ headroom: own.headroom.with(index, { ...entry, nodes: 0, pods: 0 }) })),
      nodes: heldBy(plan, 'Headroom', entry.group),
      shareOfTime: shareOfTimeIn(entry.window, nowMs),
    }),
  );
  const minimums = openAt(settings.scheduledMinimums, nowMs).map((entry, index) =>
    minimum({
      subject: `minimum of group ${entry.group}${during(entry.window)}`,
      remedy: `Lower its --scheduled-minimum from ${entry.minSize}. The figure is for none.`,
      apply: editSettings((own) => ({
        scheduledMinimums: own.scheduledMinimums.with(index, { ...entry, minSize: 0 }),
      })),
      nodes: heldBy(plan, 'ScheduledMinimum', entry.group),
      shareOfTime: shareOfTimeIn(entry.window, nowMs),
    }),
  );
  return [...headroom, ...minimums];
}

function optedOutNodes({ snapshot, billed }: SteadyState): Change[] {
  const optedOut = new Set(snapshot.cluster.nodes.filter(isOptedOut).map(({ name }) => name));
  const byGroup = groupBy(
    billed.filter(({ name }) => optedOut.has(name)),
    ({ group }) => group,
  );
  return [...byGroup].map(([group, members]) => {
    const names = new Set(members.map(({ name }) => name));
    return {
      kind: 'minimum',
      subject: `${counted(names.size, 'annotated node')} of group ${group}`,
      remedy: `Remove ${SCALE_DOWN_DISABLED_ANNOTATION} from ${[...names].join(', ')}.`,
      risk: 'They can then be drained and terminated. Find out first why they were annotated.',
      apply: editCluster(({ nodes }) => ({
        nodes: nodes.map((node) =>
          names.has(node.name)
            ? { ...node, annotations: { ...node.annotations, [SCALE_DOWN_DISABLED_ANNOTATION]: 'false' } }
            : node,
        ),
      })),
    };
  });
}

/** A change for each way in which capacity is kept on purpose. `plan` is the last of the state that has `settled`. */
export function minimumChanges(now: Situation, settled: SteadyState, plan: Plan): Change[] {
  return [
    ...groupMinimums(settled, plan),
    ...clusterMinimums(now.settings, plan),
    ...schedules(now, plan),
    ...optedOutNodes(settled),
  ];
}
