import type { SimGroup } from '../account/types.js';
import type { Run } from '../runtime/call.js';
import type { WorldView } from '../world-view.js';
import type { Moment } from './history.js';
import type { Watch } from './watch.js';

export function boundsOf({ autoscaler }: WorldView, group: SimGroup): { min: number; max: number } {
  const named = autoscaler.settings.explicitGroups.find(({ name }) => name === group.name);
  return { min: Math.max(group.minSize, named?.min ?? 0), max: Math.min(group.maxSize, named?.max ?? Infinity) };
}

/** What changed in a group while a run was under way, which that run could not know. */
export class GroupChanges {
  private readonly minimumsAtStart = new WeakMap<Run, ReadonlyMap<SimGroup, number>>();
  private readonly latestByGroup = new Map<string, { readonly at: Moment; readonly by: Run | undefined }[]>();

  constructor(private readonly watch: Watch) {
    const { world, history } = watch;
    const { account, autoscaler, gate } = world;
    autoscaler.listen({
      started: (run) =>
        this.minimumsAtStart.set(run, new Map(account.groups().map((group) => [group, boundsOf(world, group).min]))),
    });
    // Keeps the last changes of the last two authors, so that a run's own change hides no other.
    const note = ({ group }: { readonly group: string }): void => {
      const by = gate.current?.run;
      const ofAnother = this.latestByGroup.get(group)?.find((change) => change.by !== by) ?? [];
      this.latestByGroup.set(group, [{ at: history.now(), by }, ofAnother].flat());
    };
    account.on('desired-changed', note).on('instance-launched', note).on('instance-chosen', note);
  }

  /** At the run's start, and now. */
  minimumsDuring(run: Run, group: SimGroup): number[] {
    return [this.minimumsAtStart.get(run)?.get(group) ?? 0, boundsOf(this.watch.world, group).min];
  }

  /** Another changed the group's size or its instances after the run had read it. */
  hasRaced(run: Run, { name }: SimGroup): boolean {
    const change = this.latestByGroup.get(name)?.find(({ by }) => by !== run);
    return this.watch.history.isAfterRead(change?.at, run, `group ${name}`);
  }
}
