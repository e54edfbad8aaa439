import { sumBy } from '../../model/collections.js';
import { finding, type Finding } from '../../model/finding.js';
import { launchedUnits } from '../../model/group.js';
import { amountOf, GIB } from '../../model/resources.js';
import { departingInstances, departingUnits } from '../failed-capacity.js';
import { groupOf, type Survey } from '../survey/survey.js';
import type { Member, NodeView } from '../survey/views.js';
import { ZoneCounts } from './zone-balance.js';

/** Counts removals, those under way included, against the minimums and each group's zone balance. */
export class Floors {
  private readonly unitsLeft: Map<string, number>;
  private readonly zoneCounts: Map<string, ZoneCounts>;
  private coresLeft: number;
  private memoryBytesLeft: number;

  constructor(private readonly survey: Survey) {
    this.unitsLeft = new Map(
      survey.groups.map((view) => {
        // Capacity that failed to launch, or never registered, is about to be taken back.
        const { group, unlaunchedNodes, lost } = view;
        const units =
          unlaunchedNodes > 0 ? group.desiredCapacity : Math.min(group.desiredCapacity, launchedUnits(group));
        const lostUnits = sumBy(lost, ({ id, weight }) => (survey.recordByInstance.has(id) ? 0 : weight));
        return [view.name, units - departingUnits(view, survey) - lostUnits];
      }),
    );
    this.zoneCounts = new Map(
      survey.groups.map((view) => {
        const departing = new Set(departingInstances(view, survey));
        return [view.name, new ZoneCounts(view.group, (instance) => departing.has(instance))];
      }),
    );
    const isStaying = ({ condition, record }: NodeView): boolean =>
      !['draining', 'leaving', 'parked'].includes(condition) && record?.phase !== 'waiting';
    const staying = survey.nodes.filter(isStaying);
    this.coresLeft = sumBy(staying, ({ node }) => amountOf(node.capacity, 'cpu')) / 1000;
    this.memoryBytesLeft = sumBy(staying, ({ node }) => amountOf(node.capacity, 'memory'));
  }

  /** The minimum that removing all these nodes would break. */
  holdOn(members: readonly Member[]): Finding | undefined {
    const { settings } = this.survey;
    for (const member of members) {
      const { name, minSize, scheduledMinSize } = groupOf(this.survey, member);
      const units = sumBy(members, ({ groupName, instance }) => (groupName === name ? instance.weight : 0));
      // With weights the last instance can count for more than all of desired capacity.
      const left = Math.max(0, (this.unitsLeft.get(name) ?? 0) - units);
      if (left < minSize) return finding('MinSize', `The group's minimum is ${String(minSize)}.`, 'Lower the minimum.');
      if (left < scheduledMinSize) {
        return finding(
          'ScheduledMinimum',
          `A schedule keeps ${String(scheduledMinSize)} in the group.`,
          'Change the schedule.',
        );
      }
    }
    const total = (name: string): number => sumBy(members, ({ node }) => amountOf(node.capacity, name));
    const below = (flag: string): Finding =>
      finding('ClusterMinimum', `The cluster would fall below --${flag}.`, `Lower --${flag}.`);
    if (this.coresLeft - total('cpu') / 1000 < settings.coresTotal.min) return below('cores-total');
    return this.memoryBytesLeft - total('memory') < settings.memoryTotalGib.min * GIB
      ? below('memory-total')
      : undefined;
  }

  wouldUnbalance(members: readonly Member[]): boolean {
    return members.some(({ groupName }) => {
      const leaving = members.filter((member) => member.groupName === groupName).map(({ instance }) => instance);
      return this.zoneCounts.get(groupName)?.wouldUnbalance(leaving);
    });
  }

  remove({ groupName, instance, node }: Member): void {
    this.zoneCounts.get(groupName)?.remove(instance);
    this.unitsLeft.set(groupName, (this.unitsLeft.get(groupName) ?? 0) - instance.weight);
    this.coresLeft -= amountOf(node.capacity, 'cpu') / 1000;
    this.memoryBytesLeft -= amountOf(node.capacity, 'memory');
  }
}
