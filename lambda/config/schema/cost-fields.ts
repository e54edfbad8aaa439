import type { Fields } from './field.js';
import { budget, headroom, minimums, windows } from './schedule-types.js';
import { choice, names, percentage, positiveDuration, toggle } from './value-types.js';

export const COST = {
  consolidation: {
    flag: 'consolidation',
    type: choice('remove', 'replace'),
    default: 'remove',
    description: '`replace` also swaps nodes for cheaper ones, launching first.',
  },
  minSavingPercentage: {
    flag: 'min-saving-percentage',
    type: percentage,
    default: '10',
    description: 'A replacement must save this share of what the old nodes cost.',
  },
  maxNodeAgeMs: {
    flag: 'max-node-age',
    type: positiveDuration,
    description: 'Replace nodes that are older, launching first.',
  },
  replaceDriftedNodes: {
    flag: 'replace-drifted-nodes',
    type: toggle,
    default: 'false',
    description: 'Replace nodes whose launch template has moved on, launching first.',
  },
  handleInterruptions: {
    flag: 'handle-interruptions',
    type: toggle,
    default: 'true',
    autoscalerDefault: 'false',
    description:
      'Drain on spot interruption warnings and scheduled maintenance. Turn it off to keep a termination handler.',
  },
  handleRebalanceRecommendations: {
    flag: 'handle-rebalance-recommendations',
    type: toggle,
    default: 'false',
    description: 'Replace a spot node that EC2 says is at risk, launching first.',
  },
  lifecycleHookNames: {
    flag: 'lifecycle-hook',
    type: names,
    description: 'Termination lifecycle hooks to drain for and complete. No other hook is completed.',
  },
  headroom: {
    flag: 'headroom',
    type: headroom,
    description:
      "Spare room in a group: `group=G,nodes=N`, or `group=G,pods=N,cpu=1,memory=2Gi`. With a window's keys, only " +
      'while it is open.',
  },
  scheduledMinimums: {
    flag: 'scheduled-minimum',
    type: minimums,
    description: "A higher minimum while a window is open: `group=G,min-size=N` and the window's keys.",
  },
  noDisruptionWindows: {
    flag: 'no-disruption-window',
    type: windows,
    description:
      'A window with no voluntary drains: `cron=0 9 * * 1-5,duration=8h,time-zone=Europe/Berlin`. The zone ' +
      'defaults to UTC.',
  },
  disruptionBudget: {
    flag: 'disruption-budget',
    type: budget,
    description:
      'The most nodes in voluntary, manual and maintenance drains at once, as a count or a percentage of the managed, started nodes. Unset, only rolls have a budget.',
  },
} satisfies Partial<Fields>;
