import type { Plan, PodVerdict, Removal } from '../../lambda/model/plan.js';
import type { Tone } from '../terminal/text.js';
import { dollarsPerHour, groupedBy, plural, totalDollars } from './format.js';
import { inOrderOf, POD_TONES } from './states.js';

export interface Action {
  readonly verb: string;
  readonly tone: Tone;
  readonly target: string;
  readonly cost: string;
  readonly message: string;
}

/** One sentence: "Add 2 nodes (+$0.384/h), remove 1 node (-$0.192/h)". */
export function headline(plan: Plan): string {
  const added = plan.scaleUps.reduce((count, scaleUp) => count + scaleUp.nodes, 0);
  const removals = [...plan.drains, ...plan.adoptions, ...plan.unregisteredRemovals];
  const phrases = [
    phrase('add', added, 'node', dollarsPerHour(totalDollars(plan.scaleUps), '+')),
    phrase('remove', removals.length, 'node', dollarsPerHour(totalDollars(removals), '-')),
    phrase('replace', plan.replacements.length, 'node', dollarsPerHour(totalDollars(plan.replacements), '-')),
    phrase('cancel', plan.cancelledDrains.length, 'drain'),
    phrase('take back unmet capacity from', plan.withdrawals.length, 'group'),
  ];
  const sentence = phrases.flat().join(', ') || 'nothing to change';
  return sentence.charAt(0).toUpperCase() + sentence.slice(1);
}

function phrase(verb: string, count: number, noun: string, cost = ''): string[] {
  return count === 0 ? [] : [`${verb} ${plural(count, noun)}${cost === '' ? '' : ` (${cost})`}`];
}

export function actionsOf(plan: Plan): Action[] {
  const resize = ({ group, from, to }: Plan['withdrawals'][number]): string =>
    `${group} ${String(from)} → ${String(to)}`;
  const removal = (verb: string, entry: Removal & { readonly node?: string }): Action =>
    action(verb, 'warning', entry.node ?? entry.instanceId, entry.message, dollarsPerHour(entry.dollarsPerHour, '-'));
  return [
    ...plan.scaleUps.map((up) =>
      action('scale up', 'accent', resize(up), up.message, dollarsPerHour(up.dollarsPerHour, '+')),
    ),
    ...plan.withdrawals.map((entry) => action('withdraw', 'bad', resize(entry), entry.message)),
    ...plan.cancelledDrains.map((entry) => action('cancel drain', 'accent', entry.node, entry.message)),
    ...plan.replacements.map((entry) => removal('replace', entry)),
    ...plan.drains.map((entry) => removal('drain', entry)),
    ...plan.adoptions.map((entry) => removal('adopt drain', entry)),
    ...plan.unregisteredRemovals.map((entry) => removal('terminate', entry)),
  ];
}

function action(verb: string, tone: Tone, target: string, message: string, cost = ''): Action {
  return { verb, tone, target, message, cost };
}

/** Pods with one and the same verdict, such as the replicas of a Deployment. The worst outcomes come first. */
export function alikePods(pods: readonly PodVerdict[]): [PodVerdict, ...PodVerdict[]][] {
  const ordered = inOrderOf(POD_TONES, pods, (pod) => pod.outcome);
  return [
    ...groupedBy(ordered, (pod) => JSON.stringify([pod.outcome, pod.message, pod.groups, pod.fitsNodes])).values(),
  ];
}

export function podsLabel([first, ...others]: readonly [PodVerdict, ...PodVerdict[]]): string {
  return others.length === 0 ? first.pod : `${first.pod} +${String(others.length)}`;
}
